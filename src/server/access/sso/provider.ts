import type { Configuration } from "openid-client";
import { messageOf } from "../../../base/errors.js";
import type { OidcOptions } from "../../../config/oidc.js";
import { SignInRefusal } from "./problems.js";

const TIMEOUT_SECONDS = 10;

type Client = typeof import("openid-client");
export type Claims = Readonly<Record<string, unknown>>;

/** What ties the provider's response to the browser that asked for it. */
export interface Challenge {
  state: string;
  nonce: string;
  verifier: string;
}

export interface Authentication {
  idToken: string;
  /** Those of the ID token, and then those of the UserInfo endpoint. */
  claims: readonly Claims[];
  /** How long ago the person proved who they are, if the provider says. */
  ageMs: number | undefined;
}

/** The OpenID provider. The library is loaded, and the provider discovered, at the first sign-in. */
export class Provider {
  private discovered: Promise<[Client, Configuration]> | undefined;

  constructor(private readonly options: OidcOptions) {}

  /** With `isFresh`, the provider is told to make the person prove who they are again. */
  async begin(redirectUri: string, isFresh: boolean): Promise<{ url: URL; challenge: Challenge }> {
    const [client, config] = await this.connect();
    const [state, nonce, verifier] = [client.randomState(), client.randomNonce(), client.randomPKCECodeVerifier()];
    const url = client.buildAuthorizationUrl(config, {
      redirect_uri: redirectUri,
      scope: [...new Set(["openid", ...(this.options.scopes ?? ["email", "profile"])])].join(" "),
      code_challenge: await client.calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
      state,
      nonce,
      ...(isFresh && { prompt: "login", max_age: "0" }),
    });
    return { url, challenge: { state, nonce, verifier } };
  }

  /** `callback` is the redirect URI with the provider's response as its query. */
  async finish(callback: URL, { state, nonce, verifier }: Challenge): Promise<Authentication> {
    const [client, config] = await this.connect();
    try {
      const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      const tokens = await client.authorizationCodeGrant(config, callback, checks);
      const own = tokens.claims();
      if (!own || !tokens.id_token) throw new Error("It sent no ID token.");
      const claims: Claims[] = [own];
      if (config.serverMetadata().userinfo_endpoint)
        claims.push(await client.fetchUserInfo(config, tokens.access_token, own.sub));
      // Both times are by the provider's clock, so it does not matter how far ours is from it.
      const ageMs = own.auth_time === undefined ? undefined : Math.max(0, Math.round((own.iat - own.auth_time) * 1000));
      return { idToken: tokens.id_token, claims, ageMs };
    } catch (error) {
      const isDenied = error instanceof client.AuthorizationResponseError && error.error === "access_denied";
      throw new SignInRefusal(isDenied ? "denied" : "failed", `The provider's response was refused: ${causeOf(error)}`);
    }
  }

  /** Where a browser ends its session with the provider, if the provider has such a page. */
  async signOutUrl(returnUri: string, idToken: string | undefined): Promise<URL | undefined> {
    const [client, config] = await this.connect();
    if (!config.serverMetadata().end_session_endpoint) return undefined;
    const hint: Record<string, string> = idToken ? { id_token_hint: idToken } : {};
    return client.buildEndSessionUrl(config, { post_logout_redirect_uri: returnUri, ...hint });
  }

  private connect(): Promise<[Client, Configuration]> {
    this.discovered ??= this.discover().catch((error: unknown) => {
      this.discovered = undefined;
      throw new SignInRefusal("unreachable", `Discovery at ${this.options.issuer} failed: ${causeOf(error)}`);
    });
    return this.discovered;
  }

  private async discover(): Promise<[Client, Configuration]> {
    const client = await import("openid-client");
    const { clientId, clientSecret, clientAuth } = this.options;
    const issuer = new URL(this.options.issuer);
    const withSecret = clientAuth === "basic" ? client.ClientSecretBasic : client.ClientSecretPost;
    const auth = clientSecret ? withSecret(clientSecret) : client.None();
    const execute = [client.enableNonRepudiationChecks];
    if (issuer.protocol === "http:") execute.push(client.allowInsecureRequests);
    return [client, await client.discovery(issuer, clientId, undefined, auth, { execute, timeout: TIMEOUT_SECONDS })];
  }
}

/** The library's own messages are general, and the reason is in the provider's error or in the cause. */
function causeOf(thrown: unknown): string {
  const { error, error_description, cause } = thrown as Record<string, unknown>;
  const reasons = [messageOf(thrown), error, error_description, cause instanceof Error && cause.message];
  return reasons
    .filter((reason) => typeof reason === "string")
    .join(": ")
    .slice(0, 500);
}
