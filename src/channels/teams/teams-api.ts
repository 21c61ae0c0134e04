import { oneLine } from "../../base/printable.js";
import { deliveryError } from "../../delivery/delivery-error.js";
import type { TeamsSettings } from "../settings.js";
import { callService, type ServiceResponse, withoutEndSlash } from "../shared/call-service.js";
import { retryAfterOf } from "../shared/http.js";
import type { TeamsChat } from "./activity.js";
import { cloudOf } from "./clouds.js";
import type { Card } from "./elements.js";

type Reply = { id: string; error: { code?: string; message?: string }; message: string };
type Token = { access_token: string; expires_in: number; error_description: string };

export const CARD_TYPE = "application/vnd.microsoft.card.adaptive";
const RENEW_EARLY_MS = 300_000;
/** Teams also asks for a retry after 412, which is two changes to one conversation at once. */
const WORTH_RETRYING = [401, 408, 412];

/** The Bot Connector's REST API. Its errors tell the outbox whether and when to try again. */
export class TeamsApi {
  readonly #settings: TeamsSettings;
  #token: Promise<string> | undefined;
  private renewAt = 0;

  constructor(settings: TeamsSettings) {
    this.#settings = settings;
  }

  /** Opens the bot's chat with a person, or finds the one that exists. */
  async openChat(serviceUrl: string, user: string): Promise<TeamsChat> {
    const { appId, tenantId } = this.#settings;
    const chat = { isGroup: false, bot: { id: `28:${appId}` }, members: [{ id: user }], tenantId };
    const response = await this.call("POST", serviceUrl, "", { ...chat, channelData: { tenant: { id: tenantId } } });
    return { serviceUrl, id: idIn(response) };
  }

  /** Gives the message's id. `summary` is what a notification shows. */
  async send({ serviceUrl, id }: TeamsChat, card: Card, summary: string): Promise<string> {
    return idIn(await this.call("POST", serviceUrl, `/${encodeURIComponent(id)}/activities`, messageOf(card, summary)));
  }

  async replace({ serviceUrl, id }: TeamsChat, message: string, card: Card, summary: string): Promise<void> {
    const path = `/${encodeURIComponent(id)}/activities/${encodeURIComponent(message)}`;
    const response = await this.call("PUT", serviceUrl, path, { ...messageOf(card, summary), id: message });
    if (!response.ok && response.status !== 404) throw failure(response);
  }

  async checkMembership({ serviceUrl, id }: TeamsChat): Promise<void> {
    const response = await this.call("GET", serviceUrl, `/${encodeURIComponent(id)}/pagedmembers?pageSize=50`);
    if (!response.ok) throw failure(response);
  }

  token(): Promise<string> {
    if (this.#token && Date.now() < this.renewAt) return this.#token;
    this.renewAt = Number.POSITIVE_INFINITY;
    this.#token = this.signIn().catch((error: unknown) => {
      this.renewAt = 0;
      throw error;
    });
    return this.#token;
  }

  private async signIn(): Promise<string> {
    const { appId, clientSecret, tenantId } = this.#settings;
    const { loginUrl, issuer } = cloudOf(this.#settings);
    const form = { grant_type: "client_credentials", client_id: appId, client_secret: clientSecret };
    const { status, body } = await callService<Token>(
      "Microsoft's sign-in",
      `${withoutEndSlash(loginUrl)}/${tenantId}/oauth2/v2.0/token`,
      { body: new URLSearchParams({ ...form, scope: `${issuer}/.default` }) },
    );
    if (!body.access_token) {
      const reason = oneLine(body.error_description ?? "", 200).replaceAll(clientSecret, "…");
      const advice = status < 429 ? " Check appId, tenantId and clientSecret." : "";
      throw deliveryError(`Microsoft gave the bot no token (${status}). ${reason}${advice}`);
    }
    this.renewAt = Date.now() + (body.expires_in ?? 0) * 1000 - RENEW_EARLY_MS;
    return body.access_token;
  }

  private async call(method: string, serviceUrl: string, path: string, body?: object): Promise<ServiceResponse<Reply>> {
    const url = `${withoutEndSlash(serviceUrl)}/v3/conversations${path}`;
    const headers = { authorization: `Bearer ${await this.token()}` };
    const response = await callService<Reply>("Teams", url, { method, headers, body });
    if (response.status === 401) this.renewAt = 0;
    return response;
  }
}

function messageOf(card: Card, summary: string): object {
  return { type: "message", summary: oneLine(summary, 100), attachments: [{ contentType: CARD_TYPE, content: card }] };
}

function idIn(response: ServiceResponse<Reply>): string {
  if (!response.ok) throw failure(response);
  return response.body.id ?? "";
}

function failure(response: ServiceResponse<Reply>): Error {
  const { status, body } = response;
  const reason = oneLine([body.error?.code, body.error?.message ?? body.message].filter(Boolean).join(": "), 200);
  const said = `Teams said ${status}${reason && ` (${reason})`}.`;
  if (status === 403 || status === 404)
    return deliveryError(`${said} The app has to be installed there, and not blocked.`, { unreachable: true });
  if (status === 429) return deliveryError(said, { retryAfterMs: retryAfterOf(response) || 2000 });
  return deliveryError(said, { retry: status >= 500 || WORTH_RETRYING.includes(status) });
}
