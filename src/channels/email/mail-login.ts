import { parseJsonObject } from "../../base/parse-json.js";
import { oneLine } from "../../base/printable.js";
import { scrub } from "../../questions/masks.js";
import type { MailServer } from "../settings.js";
import { networkReason } from "../shared/http.js";
import type { RefreshTokens } from "./refresh-tokens.js";

type OAuth = NonNullable<MailServer["oauth"]>;
type Credentials = { user: string; pass?: string; accessToken?: string };

const TIMEOUT_MS = 15_000;
const RENEW_EARLY_MS = 60_000;
const USUAL_LIFE_SECONDS = 3600;

/** How we log in to one mail server: by password, or by an OAuth 2 access token, which is kept in memory only. */
export class MailLogin {
  readonly #server: MailServer;
  #accessToken = "";
  #renewing: Promise<void> | undefined;
  private goodUntil = 0;

  constructor(
    server: MailServer,
    private readonly refreshTokens: RefreshTokens,
  ) {
    this.#server = server;
  }

  /** Undefined for a server that needs no login. */
  async credentials(): Promise<Credentials | undefined> {
    const { user, password, oauth } = this.#server;
    if (!user) return undefined;
    if (!oauth) return { user, pass: password };
    if (Date.now() >= this.goodUntil) {
      this.#renewing ??= this.renew(oauth).finally(() => {
        this.#renewing = undefined;
      });
      await this.#renewing;
    }
    return { user, accessToken: this.#accessToken };
  }

  /** Call it when the server refuses the login. True if the next one will be with another token. */
  forgetToken(): boolean {
    this.goodUntil = 0;
    return this.#server.oauth !== undefined;
  }

  withoutSecrets(message: string): string {
    const { password, oauth } = this.#server;
    const secrets = [password, oauth?.clientSecret, oauth?.refreshToken, this.#accessToken];
    return scrub(
      message,
      secrets.flatMap((secret) => secret || []),
    );
  }

  private async renew(oauth: OAuth): Promise<void> {
    if (oauth.refreshToken)
      await this.refreshTokens.spend(oauth.refreshToken, (latest) => this.getToken(oauth, latest));
    else await this.getToken(oauth);
  }

  /** Gives the next refresh token, if the issuer sent one. */
  private async getToken(
    { tokenUrl, clientId, clientSecret, scope }: OAuth,
    refreshToken?: string,
  ): Promise<string | undefined> {
    const fields = {
      grant_type: refreshToken ? "refresh_token" : "client_credentials",
      refresh_token: refreshToken,
      client_id: clientId,
      client_secret: clientSecret,
      scope,
    };
    const body = new URLSearchParams(Object.entries(fields).filter((field): field is [string, string] => !!field[1]));
    const issuer = `The token issuer ${new URL(tokenUrl).host}`;
    const request = { method: "POST", body, redirect: "error", signal: AbortSignal.timeout(TIMEOUT_MS) } as const;
    const response = await fetch(tokenUrl, request).catch((error: unknown) => {
      throw new Error(`${issuer} could not be reached: ${networkReason(error)}.`);
    });
    const { access_token, refresh_token, expires_in, error, error_description } =
      parseJsonObject(await response.text()) ?? {};
    if (!response.ok || typeof access_token !== "string") {
      const reason = [error ?? `status ${response.status}`, error_description].filter(Boolean).join(": ");
      throw new Error(
        `${issuer} gave no token: ${oneLine(this.withoutSecrets(scrub(reason, refreshToken ? [refreshToken] : [])), 300)}`,
      );
    }
    this.#accessToken = access_token;
    this.goodUntil = Date.now() + (Number(expires_in) || USUAL_LIFE_SECONDS) * 1000 - RENEW_EARLY_MS;
    return typeof refresh_token === "string" ? refresh_token : undefined;
  }
}
