import { DAY_MS } from "../base/duration.js";
import { HandraiseError, messageOf } from "../base/errors.js";
import { refuseUnknownKeys } from "../base/options.js";
import { didYouMean } from "../base/suggest.js";
import {
  type AnyChannel,
  type Channel,
  type ChannelCheck,
  type Invitation,
  isEventChannel,
} from "../delivery/channel.js";
import {
  type DeliveryFilter,
  type DeliveryRecord,
  findDeliveries,
  listDeliveries,
  loadDeliveries,
  requeue,
  toDeliveryRecord,
} from "../delivery/delivery-table.js";
import type { Dispatcher } from "../delivery/dispatcher.js";
import { ListeningRecord } from "../delivery/listening.js";
import { revokeMemory } from "../delivery/memory-table.js";
import type { Outbox } from "../delivery/outbox.js";
import type { Registry } from "../delivery/registry.js";
import type { People } from "../people/types.js";
import { expandQuestionId } from "../questions/question-table.js";
import type { Questions } from "../questions/questions.js";
import type { Question } from "../questions/types.js";
import type { Foundation } from "../store/foundation.js";
import type { Page } from "../store/paging.js";
import { issueLinkCode } from "./link-codes.js";
import { Memory } from "./memory.js";
import { routeOf } from "./shared/http.js";

/** `hub.channels` */
export interface Channels {
  /**
   * Begins to listen (Socket Mode, IMAP), and to send for processes on this store that lack these channels. A service
   * that is down is logged and tried again. The connections keep the process alive until the hub closes.
   * Set `servesRequests` where your server passes requests to `fetch`, so that it is known when nothing does.
   */
  start(options?: { servesRequests?: boolean }): Promise<void>;
  /** Serves `/channels/NAME/...`. Mount it outside your own authentication. */
  fetch(request: Request): Promise<Response>;
  /** Newest first. */
  deliveries(filter?: DeliveryFilter): Promise<Page<DeliveryRecord>>;
  /** Tries again now whatever matches and has not gone out. An `id` is sent again even if it has. */
  replay(filter?: { id?: string; questionId?: string; channel?: string }): Promise<DeliveryRecord[]>;
  /** Ends the email links and reply addresses of a question or a person. Gives the number ended. */
  revoke(filter: { questionId?: string; person?: string }): Promise<number>;
  /**
   * Gives a one-time code with which a person links their own account, as on Telegram. Whoever uses it can answer as
   * them. `channel` may be left out where only one can be linked.
   */
  invite(
    person: string,
    options?: { channel?: string },
  ): Promise<Invitation & { channel: string; code: string; expiresAt: string }>;
  /** Tests each channel's settings, and sends nothing. */
  check(): Promise<Array<ChannelCheck & { channel: string }>>;
  /** Asks a real question that expires in an hour, and resolves after the first attempts to deliver it. */
  test(options?: { channel?: string; to?: string }): Promise<{ question: Question; deliveries: DeliveryRecord[] }>;
}

const RENEW_EVERY_MS = DAY_MS;

export class ChannelService implements Channels {
  private starting: Promise<void> | undefined;
  private cancelRenewal: (() => void) | undefined;
  private servesRequests = false;
  private readonly heartbeats: Array<NodeJS.Timeout | undefined> = [];

  constructor(
    private readonly foundation: Foundation,
    private readonly questions: Questions,
    private readonly people: People,
    private readonly registry: Registry,
    private readonly outbox: Outbox,
    private readonly dispatcher: Dispatcher,
    /** For a named tenant, the default tenant's, which holds the connections of all. */
    private readonly defaultTenants?: ChannelService,
  ) {}

  async start(options: { servesRequests?: boolean } = {}): Promise<void> {
    if (this.defaultTenants) return this.defaultTenants.start(options);
    refuseUnknownKeys(options, ["servesRequests"], "channels.start()", "invalid_input");
    const { servesRequests = false } = options;
    if (typeof servesRequests !== "boolean")
      throw new HandraiseError("invalid_input", "servesRequests must be true or false.");
    this.servesRequests ||= servesRequests;
    this.starting ??= this.begin().catch((error: unknown) => {
      this.starting = undefined;
      throw error;
    });
    return this.starting;
  }

  /** For the hub, as it begins to close. */
  async stop(): Promise<void> {
    await this.starting?.catch(() => {});
    this.cancelRenewal?.();
    for (const timer of this.heartbeats) clearInterval(timer);
    await Promise.all([...this.local.values()].map((channel) => this.attempt(channel, "stop")));
  }

  async fetch(request: Request): Promise<Response> {
    const channel = [...this.local.values()].find(({ name }) => routeOf(request, name) !== undefined);
    if (!channel?.fetch) return new Response("There is no such channel.\n", { status: 404 });
    try {
      return await channel.fetch(request);
    } catch (error) {
      this.foundation.log.error({}, `The channel "${channel.name}" could not serve a request: ${messageOf(error)}`);
      return new Response("Nothing was saved. Try again.\n", { status: 503, headers: { "retry-after": "5" } });
    }
  }

  async deliveries(filter: DeliveryFilter = {}): Promise<Page<DeliveryRecord>> {
    refuseUnknownKeys(
      filter,
      ["id", "questionId", "channel", "status", "limit", "cursor"],
      "The filter",
      "invalid_input",
    );
    return listDeliveries(this.foundation.store, { ...filter, questionId: await this.wholeId(filter.questionId) });
  }

  async replay(filter: { id?: string; questionId?: string; channel?: string } = {}): Promise<DeliveryRecord[]> {
    refuseUnknownKeys(filter, ["id", "questionId", "channel"], "The filter", "invalid_input");
    const { store, audit } = this.foundation;
    const match = { id: filter.id, question_id: await this.wholeId(filter.questionId), channel: filter.channel };
    const rows = await store.transaction(async (tx) => {
      const found = await findDeliveries(tx, match, filter.id === undefined);
      if (filter.id !== undefined && found.length === 0)
        throw new HandraiseError("not_found", "There is no such delivery. List them with `handraise deliveries`.");
      const queued: string[] = [];
      for (const row of found) if (!row.retired) queued.push(await requeue(tx, this.foundation, row));
      if (queued.length > 0) audit.append(tx, { type: "delivery.replayed", data: { ...filter, count: queued.length } });
      tx.afterCommit(() => this.dispatcher.clearPauses());
      return loadDeliveries(tx, queued);
    });
    return rows.map(toDeliveryRecord);
  }

  async revoke(filter: { questionId?: string; person?: string }): Promise<number> {
    refuseUnknownKeys(filter, ["questionId", "person"], "The filter", "invalid_input");
    const { person } = filter;
    const questionId = await this.wholeId(filter.questionId);
    if (questionId === undefined && person === undefined)
      throw new HandraiseError("invalid_input", "Say whose links to revoke: a question's, a person's, or both.");
    return this.foundation.store.transaction(async (tx) => {
      const count = await revokeMemory(tx, { question_id: questionId, person });
      this.foundation.audit.append(tx, { type: "delivery.revoked", questionId, data: { person, count } });
      return count;
    });
  }

  /** The channels on which people can link their own accounts. */
  get linkable(): Array<Channel & Required<Pick<Channel, "invite">>> {
    return [...this.local.values()].filter((one): one is ChannelService["linkable"][number] => "invite" in one);
  }

  async invite(person: string, options: { channel?: string } = {}): ReturnType<Channels["invite"]> {
    refuseUnknownKeys(options, ["channel"], "The options", "invalid_input");
    const names = this.linkable.map(({ name }) => name).join(", ");
    const [channel, other] = this.linkable.filter(({ name }) => name === (options.channel ?? name));
    if (!channel) {
      const advice = names ? `These do: ${names}.` : "Add a telegram or teams channel in handraise.yaml.";
      throw new HandraiseError("not_found", `There is no such channel that links accounts by a code. ${advice}`);
    }
    if (other) throw new HandraiseError("invalid_input", `Say which channel to link: ${names}.`);
    const { id, active } = await this.people.get(person);
    if (!active) throw new HandraiseError("invalid_input", `${id} is deactivated, and cannot link an account.`);
    const issued = await issueLinkCode(this.foundation, channel.name, id);
    return { channel: channel.name, ...issued, ...(await channel.invite(issued.code)) };
  }

  async check(): Promise<Array<ChannelCheck & { channel: string }>> {
    const checks = [...this.local.values()].map(async (channel) => {
      const found = await channel.check?.().catch((error: unknown) => [{ ok: false, message: messageOf(error) }]);
      return (found ?? []).map((check) => ({ channel: channel.name, ...check }));
    });
    return (await Promise.all(checks)).flat();
  }

  async test({ channel, to }: { channel?: string; to?: string } = {}): ReturnType<Channels["test"]> {
    const names = [...this.local.keys()];
    if (channel === undefined ? names.length === 0 : !names.includes(channel)) {
      const hint = didYouMean(channel ?? "", names) || " Add it under `channels` in handraise.yaml.";
      throw new HandraiseError("not_found", `There is no channel${channel ? ` "${channel}"` : ""} to test.${hint}`);
    }
    const question = await this.questions.ask({
      message: "This is a test from Handraise. Did it reach you?",
      content: "Nothing depends on your answer. It shows that answers find their way back.",
      outcomes: ["yes", "no"],
      kind: "handraise/test",
      needsPerson: true,
      priority: "urgent",
      deadline: "1h",
      to,
      channels: channel === undefined ? undefined : [channel],
    });
    await this.foundation.jobs.finishCaused();
    const deliveries = await this.outbox.list(question.id);
    return { question, deliveries: deliveries.filter((sent) => channel === undefined || sent.channel === channel) };
  }

  private get local(): ReadonlyMap<string, AnyChannel> {
    return this.registry.local;
  }

  private async wholeId(id: string | undefined): Promise<string | undefined> {
    return id === undefined ? undefined : expandQuestionId(this.foundation.store, id);
  }

  private async begin(): Promise<void> {
    if (this.local.size === 0) return;
    await this.registry.announce();
    this.renewLater();
    await Promise.all([...this.local.values()].map((channel) => this.startChannel(channel)));
  }

  private async startChannel(channel: AnyChannel): Promise<void> {
    await this.attempt(channel, "start");
    if (isEventChannel(channel)) return;
    const record = new ListeningRecord(channel.name, new Memory(channel.name, this.foundation), this.foundation);
    this.heartbeats.push(await record.startHeartbeat(channel, () => this.servesRequests));
  }

  private renewLater(): void {
    const { clock, log } = this.foundation;
    this.cancelRenewal = clock.at(clock.now() + RENEW_EVERY_MS, () => {
      this.renewLater();
      return this.registry
        .renew()
        .catch((error: unknown) => log.warn({}, `The list of channels was not renewed: ${messageOf(error)}`));
    });
  }

  /** One channel's failure does not keep the others from starting or stopping. */
  private async attempt(channel: AnyChannel, action: "start" | "stop"): Promise<void> {
    try {
      await channel[action]?.();
    } catch (error) {
      this.foundation.log.error({}, `The channel "${channel.name}" did not ${action}: ${messageOf(error)}`);
    }
  }
}
