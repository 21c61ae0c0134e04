import { once } from "node:events";
import { connect } from "node:net";
import { parseDuration } from "../../base/duration.js";
import {
  type ChannelCheck,
  type ChannelEvent,
  EVENT_TYPES,
  type EventChannel,
  type EventType,
} from "../../delivery/channel.js";
import { deliveryError } from "../../delivery/delivery-error.js";
import type { WebhookSettings } from "../settings.js";
import { networkReason, retryAfterOf } from "../shared/http.js";

const GONE = 410;
const SHORTEST_SECRET_BYTES = 24;

/** Standard Webhooks. Errors name the host and never the path, which often holds a secret. */
export class WebhookChannel implements EventChannel {
  readonly type = "webhook";
  readonly name: string;
  readonly events: readonly EventType[];
  readonly tenants: EventChannel["tenants"];
  readonly #url: URL;
  readonly #secrets: string[];
  private readonly timeoutMs: number;

  constructor(settings: WebhookSettings) {
    this.name = settings.name ?? this.type;
    this.events = settings.events ?? EVENT_TYPES;
    this.tenants = settings.tenants;
    this.#url = new URL(settings.url);
    this.#secrets = [settings.secret].flat();
    this.timeoutMs = parseDuration(settings.timeout ?? "15s", "timeout");
  }

  async publish({ id, type, timestamp, tenant, data }: ChannelEvent): Promise<void> {
    const { Webhook } = await import("standardwebhooks");
    const { host } = this.#url;
    const body = JSON.stringify({ type, timestamp, tenant, data });
    // Real time, whatever the hub's clock says: the receiver checks it against its own.
    const now = new Date();
    const response = await fetch(this.#url, {
      method: "POST",
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(this.timeoutMs),
      headers: {
        "content-type": "application/json",
        "user-agent": "Handraise",
        "webhook-id": id,
        "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
        "webhook-signature": this.#secrets.map((secret) => new Webhook(secret).sign(id, now, body)).join(" "),
      },
    }).catch((error: unknown) => {
      throw deliveryError(`${host} could not be reached: ${networkReason(error)}.`);
    });
    await response.body?.cancel().catch(() => {});
    const { ok, status } = response;
    if (ok) return;
    const advice = status >= 300 && status < 400 ? " Redirects are not followed: set url to the final address." : "";
    throw deliveryError(`${host} responded with status ${status}.${advice}`, {
      retry: status !== GONE,
      retryAfterMs: retryAfterOf(response),
    });
  }

  async check(): Promise<ChannelCheck[]> {
    const { hostname, host, port, protocol } = this.#url;
    const socket = connect(Number(port) || (protocol === "https:" ? 443 : 80), hostname.replace(/^\[|\]$/g, ""));
    const reached = await once(socket, "connect", { signal: AbortSignal.timeout(this.timeoutMs) }).then(
      () => ({ ok: true, message: `${host} accepts connections.` }),
      (error: unknown) => ({ ok: false, message: `${host} could not be reached: ${networkReason(error)}. Check url.` }),
    );
    socket.destroy();
    const isShort = (secret: string): boolean =>
      Buffer.from(secret.replace("whsec_", ""), "base64").length < SHORTEST_SECRET_BYTES;
    const weak = { ok: false, message: `A secret is under ${SHORTEST_SECRET_BYTES} bytes. Make a longer one.` };
    return this.#secrets.some(isShort) ? [reached, weak] : [reached];
  }
}
