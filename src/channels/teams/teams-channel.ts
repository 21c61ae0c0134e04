import type { Json } from "../../base/values.js";
import type {
  Channel,
  ChannelCheck,
  ChannelHost,
  Delivery,
  DeliveryResult,
  Invitation,
  Notification,
} from "../../delivery/channel.js";
import { deliveryError } from "../../delivery/delivery-error.js";
import type { Question } from "../../questions/types.js";
import type { TeamsSettings } from "../settings.js";
import { HostedChannel } from "../shared/hosted-channel.js";
import { routeOf, textResponse } from "../shared/http.js";
import { runCheck } from "../shared/run-check.js";
import type { TeamsChat } from "./activity.js";
import { digestCard, noticeCard } from "./cards.js";
import { cloudOf } from "./clouds.js";
import { Conversations, type Posted } from "./conversations.js";
import { Interactions } from "./interactions.js";
import { TeamsApi } from "./teams-api.js";
import { Verifier } from "./verifier.js";

export class TeamsChannel extends HostedChannel implements Channel {
  readonly receivesRequests = true;
  readonly #settings: TeamsSettings;
  private readonly api: TeamsApi;
  private readonly verifier: Verifier;
  private interactions: Interactions | undefined;

  constructor(settings: TeamsSettings) {
    super("teams", settings.name, settings.tenants);
    this.#settings = settings;
    this.api = new TeamsApi(settings);
    this.verifier = new Verifier(settings);
  }

  override attach(host: ChannelHost): void {
    super.attach(host);
    this.interactions = new Interactions(host, this.conversations);
  }

  async deliver(delivery: Delivery): Promise<DeliveryResult> {
    const { question, person } = delivery;
    return { receipt: await this.conversations.sendQuestion(await this.destination(delivery), question, { person }) };
  }

  settled({ question, receipt }: { question: Question; receipt: Json }): Promise<void> {
    return this.conversations.close(receipt as Posted, question);
  }

  async notify(notification: Notification): Promise<void> {
    const { conversations } = this;
    const { type, message, questions, more, person, receipt } = notification;
    const to = await this.destination(notification);
    const card = receipt as Posted | null;
    if (card?.id === to.id) {
      const thread = person === null ? { ...to, id: `${to.id};messageid=${card.message}` } : to;
      // A reply to a reminder answers the version on the card, so the reminder repeats the question.
      const words = noticeCard(message, ...questions.map((question) => question.message));
      await conversations.send(thread, words, message, await conversations.shownIn(card, card.message));
    } else {
      const listed = type === "alert" ? [] : questions;
      await conversations.send(to, digestCard(message, listed, more, this.host.publicUrl), message);
      await conversations.setLatest(to, listed);
    }
  }

  invite(code: string): Invitation {
    const message = encodeURIComponent(`link ${code}`);
    return {
      url: `https://teams.microsoft.com/l/chat/0/0?users=28:${this.#settings.appId}&message=${message}`,
      instructions: `Open the link and send the message, or send "link ${code}" to the app in Teams.`,
    };
  }

  async fetch(request: Request): Promise<Response> {
    const route = `${request.method} ${routeOf(request, this.name)}`;
    if (route === "GET app.zip") return this.servePackage();
    if (route !== "POST messages") return textResponse(404, "There is no such route.");
    const activity = await this.verifier.activityIn(request);
    if (activity instanceof Response) return activity;
    const body = await this.interactions?.receive(activity);
    return body ? Response.json(body) : new Response(null, { status: 200 });
  }

  async check(): Promise<ChannelCheck[]> {
    const { channel } = this.#settings;
    const { publicUrl } = this.host;
    const token = await runCheck(() => this.api.token().then(() => "The app's credentials work."));
    const keys = await runCheck(async () => {
      if ((await this.verifier.loadKeys()) === 0) throw new Error("None of Microsoft's keys may sign for Teams.");
      return "Microsoft's signing keys can be fetched.";
    });
    const address = await runCheck(async () => {
      if (!publicUrl) throw new Error("Teams sends answers to a public HTTPS address. Set publicUrl.");
      const base = `${publicUrl}/channels/${this.name}`;
      return `The bot's messaging endpoint has to be ${base}/messages, over HTTPS. The app is at ${base}/app.zip.`;
    });
    if (!token.ok) return [token, keys, address];
    const shared = await runCheck(async () => {
      if (channel === undefined) return "No channel is set, so Teams gets only the questions that are assigned.";
      await this.api.checkMembership(await this.conversations.named(channel));
      return "The app is in the channel's team.";
    });
    return [token, keys, address, shared];
  }

  private get conversations(): Conversations {
    return new Conversations(this.api, this.host, cloudOf(this.#settings).serviceUrl);
  }

  private async servePackage(): Promise<Response> {
    const { publicUrl } = this.host;
    if (!publicUrl) return textResponse(404, "The app's package needs publicUrl in the settings.");
    const { appPackage } = await import("./app-package.js");
    const zip = await appPackage(this.#settings.appId, publicUrl);
    return new Response(Buffer.from(zip), { headers: { "content-type": "application/zip" } });
  }

  /** An assigned question goes by direct message only: the shared channel may hold people who should not see it. */
  private async destination({ person, recipient }: Delivery | Notification): Promise<TeamsChat> {
    const { channel } = this.#settings;
    const user = recipient?.contacts.teams;
    if (person === null && channel) return this.conversations.named(channel);
    if (user && !user.includes("@")) return this.conversations.chatWith(user);
    const problem =
      person === null
        ? "No Teams channel is set for what is not addressed to a person."
        : `${person} has no teams contact that is an Entra object id. Link them with \`handraise people invite\`.`;
    throw deliveryError(problem, { unreachable: true });
  }
}
