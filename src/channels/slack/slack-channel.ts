import type { KnownBlock } from "@slack/web-api";
import { HandraiseError } from "../../base/errors.js";
import type { Json } from "../../base/values.js";
import type {
  Channel,
  ChannelCheck,
  ChannelHost,
  Delivery,
  DeliveryResult,
  Notification,
} from "../../delivery/channel.js";
import { deliveryError } from "../../delivery/delivery-error.js";
import type { Question } from "../../questions/types.js";
import type { SlackSettings } from "../settings.js";
import { HostedChannel } from "../shared/hosted-channel.js";
import { routeOf, textResponse } from "../shared/http.js";
import { type KeptConnection, stayConnected } from "../shared/stay-connected.js";
import { describeSettlement, whereToFindMore } from "../shared/wording.js";
import { BRIEF, closedCard, digestMessages, FULL, openCard, referenceTo, type Sizes } from "./cards.js";
import { Interactions } from "./interactions.js";
import type { Payload } from "./payload.js";
import { serveSigned } from "./signed-requests.js";
import { SlackApi, slackSaid } from "./slack-api.js";
import { checkSlack } from "./slack-checks.js";
import { userOf } from "./slack-people.js";
import { socketConnector } from "./socket-mode.js";
import { fit, section, unparsedText } from "./text.js";
import { FOLLOW_THREADS_MS, latestKey, threadKey } from "./threads.js";

type PostedMessage = { channel: string; ts: string };

const REMEMBER_PARTS_MS = 600_000;

export class SlackChannel extends HostedChannel implements Channel {
  readonly receivesRequests: boolean;
  readonly isConnected?: () => boolean;
  readonly #settings: SlackSettings;
  private readonly api: SlackApi;
  private readonly directChannels = new Map<string, string>();
  private interactions: Interactions | undefined;
  private socket: KeptConnection | undefined;

  constructor(settings: SlackSettings) {
    super("slack", settings.name, settings.tenants);
    if (!settings.appToken && !settings.signingSecret) {
      const advice = "Set appToken for Socket Mode, or signingSecret for signed requests.";
      throw new HandraiseError("invalid_config", `The channel "${this.name}" has no way to take answers. ${advice}`);
    }
    this.#settings = settings;
    this.receivesRequests = Boolean(settings.signingSecret);
    if (settings.appToken) this.isConnected = () => this.socket?.isConnected() ?? false;
    this.api = new SlackApi(settings.botToken, settings.apiUrl);
  }

  override attach(host: ChannelHost): void {
    super.attach(host);
    this.interactions = new Interactions(this.api, this.host);
  }

  async deliver(delivery: Delivery): Promise<DeliveryResult> {
    const { question, person } = delivery;
    const channel = await this.destination(delivery);
    const posted = await withFallbackToBrief((sizes) =>
      this.post(channel, question.message, openCard(question, person, this.host.publicUrl, sizes)),
    );
    const thread = { value: referenceTo(question), questionId: question.id, keepMs: FOLLOW_THREADS_MS };
    await this.host.memory.set(threadKey(posted.channel, posted.ts), thread);
    if (person !== null) await this.host.memory.set(latestKey(posted.channel), thread);
    return { receipt: posted };
  }

  async settled({ question, receipt }: { question: Question; receipt: Json }): Promise<void> {
    const update = {
      ...(receipt as PostedMessage),
      text: fit(describeSettlement(question), 1000),
      parse: "none",
    } as const;
    try {
      await withFallbackToBrief((sizes) => {
        const blocks = closedCard(question, this.host.publicUrl, sizes);
        return this.api.call((client) => client.chat.update({ ...update, blocks }));
      });
    } catch (error) {
      if (!slackSaid(error, "message_not_found")) throw error;
    }
  }

  async notify(notification: Notification): Promise<void> {
    const { type, message, questions, more, receipt } = notification;
    if (receipt) {
      const { channel, ts } = receipt as PostedMessage;
      // A reminder repeats the question, because an "ok" written under it is read as the answer.
      const words = unparsedText([message, ...questions.map((question) => question.message)].join("\n"));
      const inThread = { channel, thread_ts: ts, reply_broadcast: true, ...words } as const;
      await this.api.call((client) => client.chat.postMessage(inThread));
      return;
    }
    const channel = await this.destination(notification);
    const [first = [], ...others] = type === "alert" ? [] : digestMessages(questions);
    const heading = more > 0 ? `${message}\n${whereToFindMore(this.host.publicUrl, more)}` : message;
    const opening = [section(heading, 3000), ...first];
    if (others.length === 0) await this.post(channel, message, opening);
    else for (const blocks of [opening, ...others]) await this.postPart(channel, message, blocks);
    if (type !== "digest" || notification.person === null) return;
    const latest = { value: questions.map(referenceTo).join(" "), questionId: questions[0]?.id };
    await this.host.memory.set(latestKey(channel), { ...latest, keepMs: FOLLOW_THREADS_MS });
  }

  async fetch(request: Request): Promise<Response> {
    const { signingSecret } = this.#settings;
    if (!signingSecret || routeOf(request, this.name) !== "events") return textResponse(404, "There is no such route.");
    return serveSigned(request, signingSecret, (payload) => this.receive(payload));
  }

  async start(): Promise<void> {
    const { appToken, apiUrl } = this.#settings;
    // Loaded now, because a click has to be handled within three seconds.
    await import("@slack/web-api");
    if (!appToken) return;
    const connect = socketConnector({ appToken, apiUrl }, this.host.log, (payload) => this.receive(payload));
    this.socket = stayConnected(`The channel "${this.name}"`, this.host.log, connect);
    await this.socket.ready;
  }

  async stop(): Promise<void> {
    await this.socket?.stop();
  }

  check(): Promise<ChannelCheck[]> {
    return checkSlack(this.#settings, this.api, `${this.host.publicUrl ?? "PUBLIC_URL"}/channels/${this.name}/events`);
  }

  private async receive(payload: Payload): Promise<object | undefined> {
    return this.interactions?.receive(payload);
  }

  /** An assigned question goes by direct message only: the shared channel may hold people who should not see it. */
  private async destination({ person, recipient }: Delivery | Notification): Promise<string> {
    if (person === null) {
      if (this.#settings.channel) return this.#settings.channel;
      throw deliveryError("No Slack channel is set for what is not addressed to a person.", { unreachable: true });
    }
    const user = await userOf(this.api, person, recipient);
    const channel =
      this.directChannels.get(user) ??
      (await this.api.call((client) => client.conversations.open({ users: user }))).channel?.id ??
      user;
    this.directChannels.set(user, channel);
    return channel;
  }

  /** A rate limit may cut a long digest off, and its retry must not begin again at the top. */
  private async postPart(channel: string, text: string, blocks: KnownBlock[]): Promise<void> {
    const key = `part:${channel}:${JSON.stringify(blocks)}`;
    if (await this.host.memory.get(key)) return;
    await this.post(channel, text, blocks);
    await this.host.memory.set(key, { value: true, keepMs: REMEMBER_PARTS_MS });
  }

  private async post(channel: string, text: string, blocks: KnownBlock[]): Promise<PostedMessage> {
    const posted = await this.api.call((client) => client.chat.postMessage({ channel, blocks, ...unparsedText(text) }));
    return { channel: posted.channel ?? channel, ts: posted.ts ?? "" };
  }
}

/** A card that Slack finds too large goes again with less of its content. */
function withFallbackToBrief<Result>(send: (sizes: Sizes) => Promise<Result>): Promise<Result> {
  return send(FULL).catch((error: unknown) => {
    if (!["msg_blocks_too_long", "msg_too_long", "invalid_blocks"].some((code) => slackSaid(error, code))) throw error;
    return send(BRIEF);
  });
}
