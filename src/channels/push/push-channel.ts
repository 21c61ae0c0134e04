import { createECDH, ECDH } from "node:crypto";
import { HandraiseError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { parseWebAddress } from "../../base/web-address.js";
import type { Channel, Delivery, Notification } from "../../delivery/channel.js";
import { deliveryError } from "../../delivery/delivery-error.js";
import type { PushSettings } from "../settings.js";
import { HostedChannel } from "../shared/hosted-channel.js";
import { networkReason, retryAfterOf } from "../shared/http.js";
import { Devices, type PushDevice } from "./devices.js";
import { notificationMessage, type PushMessage, questionMessage, withoutContent } from "./message.js";

/** A browser names the address that the server then posts to, so only the push services of browsers are taken. */
const BROWSERS_SERVICES =
  /^https:\/\/(fcm\.googleapis\.com|jmt17\.google\.com|[\w.-]+\.(push\.apple\.com|push\.services\.mozilla\.com|notify\.windows\.com))$/;
const CURVE = "prime256v1";
const TIMEOUT_MS = 15_000;
const KEPT_BY_SERVICE_SECONDS = 3 * 86_400;
const GONE = [404, 410];
const URGENCIES = { low: "low", normal: "normal", high: "high", urgent: "high" } as const;

/** Web Push (RFC 8030). It takes no answers: a tap opens the question in the inbox. */
export interface PushChannel extends Channel {
  /** The `applicationServerKey` that a browser subscribes with. */
  readonly publicKey: string;
  /** The caller must have proved that the browser is this person's. */
  subscribe(person: string, device: PushDevice, tenant?: string): Promise<void>;
  unsubscribe(person: string, endpoint: string, tenant?: string): Promise<void>;
  devices(person: string, tenant?: string): Promise<PushDevice[]>;
}

/** Errors name a service's host and never an endpoint's path, which identifies a device. */
export class WebPushChannel extends HostedChannel implements PushChannel {
  readonly publicKey: string;
  readonly #privateKey: string;
  readonly #settings: PushSettings;
  readonly #devices = new Devices(() => this.host.memory);

  constructor(settings: PushSettings) {
    // It has no shared address: a question for anyone goes to the devices of its own tenant's people.
    super("push", settings.name, "all");
    const key = Buffer.from(settings.key, "base64");
    const pair = createECDH(CURVE);
    pair.setPrivateKey(key);
    this.publicKey = pair.getPublicKey("base64url");
    this.#privateKey = key.toString("base64url");
    this.#settings = settings;
  }

  async subscribe(
    person: string,
    { endpoint, keys: { p256dh, auth }, shared = false }: PushDevice,
    tenant?: string,
  ): Promise<void> {
    if (!this.isService(endpoint)) {
      const message = "That address is not a known push service's. An admin can add it to the push channel's services.";
      throw new HandraiseError("invalid_input", message);
    }
    if (!isPublicKey(p256dh) || Buffer.from(auth, "base64url").length !== 16)
      throw new HandraiseError("invalid_input", "keys must be the p256dh and auth of the browser's subscription.");
    await this.#devices.add({ person, tenant }, { endpoint, keys: { p256dh, auth }, shared });
  }

  unsubscribe(person: string, endpoint: string, tenant?: string): Promise<void> {
    return this.#devices.remove({ person, tenant }, endpoint);
  }

  devices(person: string, tenant?: string): Promise<PushDevice[]> {
    return this.#devices.of({ person, tenant });
  }

  deliver(delivery: Delivery): Promise<void> {
    const { question, person } = delivery;
    return this.tell(delivery, questionMessage(question, person, this.host.publicUrl), URGENCIES[question.priority]);
  }

  async notify(notification: Notification): Promise<void> {
    // An alert is for admins, and may name a question that those who share a channel cannot see.
    if (notification.type === "alert" && !notification.approved)
      throw deliveryError("Alerts are not sent by push.", { unreachable: true });
    await this.tell(notification, notificationMessage(notification), "normal");
  }

  /** One device that has it is enough. Trying again for the others would sound on that one twice. */
  private async tell(
    { person, tenant }: Delivery | Notification,
    whole: PushMessage,
    urgency: "low" | "normal" | "high",
  ): Promise<void> {
    const message = this.#settings.preview === false ? withoutContent(whole) : whole;
    const known =
      person === null
        ? await this.#devices.shared(tenant)
        : (await this.#devices.of({ person, tenant })).map((device) => ({ person, device }));
    const results = await Promise.allSettled(
      known
        .filter(({ device }) => this.isService(device.endpoint))
        .map(async ({ person: owner, device }) => {
          if (await this.post(device, message, urgency)) return true;
          await this.#devices.remove({ person: owner, tenant }, device.endpoint);
          return false;
        }),
    );
    if (results.some((result) => result.status === "fulfilled" && result.value)) return;
    const failed = results.find((result) => result.status === "rejected");
    if (failed) throw failed.reason;
    const why =
      person === null
        ? "Nobody takes notifications of questions for anyone."
        : `${person} has no device with notifications on.`;
    throw deliveryError(why, { unreachable: true });
  }

  /** False where the subscription has ended. */
  private async post(device: PushDevice, message: PushMessage, urgency: "low" | "normal" | "high"): Promise<boolean> {
    const { generateRequestDetails } = await import("web-push");
    const { headers, body } = generateRequestDetails(device, JSON.stringify(message), {
      vapidDetails: { subject: this.#settings.contact, publicKey: this.publicKey, privateKey: this.#privateKey },
      TTL: KEPT_BY_SERVICE_SECONDS,
      // The service sees the topic, and replaces an undelivered push that has the same one.
      topic: sha256(message.tag).slice(0, 32),
      urgency,
    });
    const { host } = new URL(device.endpoint);
    const request = {
      method: "POST",
      headers,
      body,
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    } as const;
    const response = await fetch(device.endpoint, request).catch((error: unknown) => {
      throw deliveryError(`${host} could not be reached: ${networkReason(error)}.`);
    });
    await response.body?.cancel().catch(() => {});
    const { ok, status } = response;
    if (ok || GONE.includes(status)) return ok;
    const advice =
      status === 401 || status === 403 ? " If the key has changed, turn notifications off and on again." : "";
    throw deliveryError(`${host} responded with status ${status}.${advice}`, {
      retry: status === 429 || status >= 500,
      retryAfterMs: retryAfterOf(response),
    });
  }

  private isService(endpoint: string): boolean {
    const url = parseWebAddress(endpoint);
    if (!url || url.username || url.password) return false;
    return (
      BROWSERS_SERVICES.test(url.origin) ||
      (this.#settings.services ?? []).some((one) => new URL(one).origin === url.origin)
    );
  }
}

function isPublicKey(text: string): boolean {
  try {
    return ECDH.convertKey(text, CURVE, "base64url", "base64url") === text.replace(/=+$/, "");
  } catch {
    return false;
  }
}
