import { HandraiseError, messageOf } from "../../base/errors.js";
import type { Json } from "../../base/values.js";
import type {
  Channel,
  ChannelCheck,
  ChannelHost,
  Delivery,
  DeliveryResult,
  Notification,
} from "../../delivery/channel.js";
import { isSharedWith } from "../../delivery/channel.js";
import { deliveryError, retryingOf } from "../../delivery/delivery-error.js";
import type { Question } from "../../questions/types.js";
import { HostedChannel } from "../shared/hosted-channel.js";
import { routeOf, textResponse } from "../shared/http.js";
import { note } from "../shared/paragraphs.js";
import { Comments } from "./comments.js";
import { TicketLog } from "./ticket-log.js";
import type { TicketOptions, TicketSystem } from "./ticket-system.js";

const POLL_EVERY_MS = 30_000;
/** A comment may appear in the list a little after its own time, so each poll looks back this far. */
const OVERLAP_MS = 60_000;

export class TicketChannel extends HostedChannel implements Channel {
  readonly onlyWhenNamed: boolean | undefined;
  readonly withoutDigests = true;
  readonly polls: boolean;
  private readonly pollEveryMs: number;
  private parts: { log: TicketLog; comments: Comments } | undefined;
  private cancelPoll: (() => void) | undefined;
  private polling: Promise<void> | undefined;

  constructor(
    private readonly system: TicketSystem,
    { name, onlyWhenNamed, tenants, pollEveryMs = POLL_EVERY_MS }: TicketOptions,
  ) {
    super(system.type, name, tenants);
    if (!system.commentsIn && !system.commentsSince) {
      const advice = "Its system needs commentsIn or commentsSince.";
      throw new HandraiseError("invalid_config", `The channel "${this.name}" has no way to take answers. ${advice}`);
    }
    if (!(system.room > 0 && pollEveryMs > 0))
      throw new HandraiseError("invalid_config", "A ticket system's room, and pollEveryMs, must be above zero.");
    this.onlyWhenNamed = onlyWhenNamed;
    this.polls = system.commentsSince !== undefined;
    this.pollEveryMs = pollEveryMs;
  }

  override attach(host: ChannelHost): void {
    super.attach(host);
    this.system.attach?.(host);
    const log = new TicketLog(this.system, host);
    this.parts = { log, comments: new Comments(this.system, host, log) };
  }

  async deliver(delivery: Delivery): Promise<DeliveryResult> {
    const { question, person, tenant } = delivery;
    // Even a question for one person can be read by all who use the tracker.
    if (!isSharedWith(this, tenant))
      throw deliveryError(`The channel "${this.name}" does not list this tenant.`, { unreachable: true });
    const how = { person, named: this.ticketNamedBy(question) };
    return { receipt: await this.parts?.log.show(question, this.addressOf(delivery), how) };
  }

  async settled({ question, receipt }: { question: Question; receipt: Json }): Promise<void> {
    await this.parts?.log.close(question, String(receipt));
  }

  async notify(notification: Notification): Promise<void> {
    const { type, message, questions, receipt } = notification;
    if (typeof receipt !== "string") throw deliveryError("Alerts are not posted as tickets.", { unreachable: true });
    // An alert about a ticket holds a step's error, which is not for all who can read the tracker.
    const words = type === "alert" ? "What followed this approval has failed. The inbox says why." : message;
    const paragraphs = [note(words), ...questions.map((question) => note(question.message))];
    await this.system.comment(receipt, { to: this.addressOf(notification), paragraphs });
  }

  async fetch(request: Request): Promise<Response> {
    const isEvent = request.method === "POST" && routeOf(request, this.name) === "events";
    const found = isEvent && (await this.system.commentsIn?.(request));
    if (!found) return textResponse(404, "There is no such route.");
    if (!Array.isArray(found)) return found;
    await this.parts?.comments.take(found);
    return textResponse(202, "Taken.");
  }

  start(): void {
    if (this.polls) this.pollAfter(0);
  }

  async stop(): Promise<void> {
    this.cancelPoll?.();
    this.cancelPoll = undefined;
    await this.polling;
  }

  async check(): Promise<ChannelCheck[]> {
    return (await this.system.check?.()) ?? [];
  }

  private pollAfter(waitMs: number): void {
    const { clock, log } = this.host;
    this.cancelPoll = clock.at(clock.now() + waitMs, () => {
      this.polling = this.poll()
        .catch((error: unknown) => {
          log.warn({}, `The channel "${this.name}" could not read comments, and will try again: ${messageOf(error)}`);
          return retryingOf(error).retryAfterMs;
        })
        .then((pauseMs) => {
          if (this.cancelPoll) this.pollAfter(Math.max(pauseMs ?? 0, this.pollEveryMs));
        });
      return this.polling;
    });
  }

  private async poll(): Promise<undefined> {
    const startedAt = this.host.clock.now();
    const since = await this.parts?.log.polledUntil();
    if (since !== undefined) await this.takeSince(since);
    await this.host.caughtUp(startedAt, this.pollEveryMs);
    return undefined;
  }

  private async takeSince(since: number): Promise<void> {
    const found = await this.system.commentsSince?.(since - OVERLAP_MS);
    if (!found) return;
    await this.parts?.comments.take(found.comments);
    if (found.until > since) await this.parts?.log.setPolledUntil(found.until);
  }

  private ticketNamedBy({ metadata }: Question): string | undefined {
    const name = metadata[this.name];
    if (name === undefined || name === null) return undefined;
    return this.system.ticketNamed?.(String(name)) ?? String(name);
  }

  private addressOf({ person, recipient }: Delivery | Notification): string | null {
    const address = person === null ? null : recipient?.contacts[this.type];
    if (address === undefined) throw deliveryError(`${person} has no ${this.type} contact.`, { unreachable: true });
    return address;
  }
}
