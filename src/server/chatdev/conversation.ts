import { setTimeout as delay } from "node:timers/promises";
import type { WebSocket } from "ws";
import { z } from "zod";
import { endsWithin } from "../../base/clock.js";
import { deferred } from "../../base/deferred.js";
import { HandraiseError, isHandraiseError } from "../../base/errors.js";
import { toPlainJson } from "../../base/values.js";
import type { Session } from "../../formats/chatdev/session-table.js";
import type { Question } from "../../questions/types.js";
import type { IncomingRequest } from "../access/gatekeeper.js";
import type { Visibility } from "../access/visibility.js";
import { parseJson } from "../http/body.js";
import type { ServerContext } from "../http/context.js";
import { explain } from "../http/dispatch.js";
import { completedData, logData, nodeEnds, promptData, statusData } from "./frames.js";
import { Progress } from "./progress.js";
import { runOf } from "./session-run.js";

const PONG_WAIT_MS = 1000;
/** Time for a page to take in the response to a request, before a frame that must follow it. */
const PAGE_WAIT_MS = 500;
const MOST_QUEUED = 100;
export const POLICY_VIOLATION = 1008;
const REFUSED_REPLY: readonly string[] = ["invalid_answer", "out_of_date", "already_settled", "wrong_status"];

const frame = z.looseObject({ type: z.string(), data: z.unknown().optional() });
const humanInput = z.looseObject({
  input: z.string().nullish(),
  attachments: z.array(z.string()).nullish(),
  question_id: z.string().nullish(),
});

/** The client at the other end of a socket. */
export interface Peer {
  context: ServerContext;
  visibility: Visibility;
  incoming: IncomingRequest;
  /** It is ChatDev's front end, or a page that behaves like it. */
  isPage: boolean;
}

/** One socket. It holds nothing that a run needs: it compares the store with what it has sent, and sends the rest. */
export class Conversation {
  /** The only question that a reply with no `question_id` can answer. */
  private prompt: string | undefined;
  /** The version of each question as it was last sent. */
  private readonly shown = new Map<string, number>();
  /** Whether the ping that goes ahead of a prompt is still out. */
  private awaitsPong = false;
  private progress: Progress;
  /** The end of the run that was last reported. A failed run can be retried, and so end again. */
  private reported: string | undefined;
  private queue: Promise<void> = Promise.resolve();
  private queued = 0;
  private isSyncQueued = false;
  private pings = 0;

  constructor(
    private readonly socket: WebSocket,
    private readonly peer: Peer,
    public session: Session,
  ) {
    this.progress = new Progress(peer.isPage);
  }

  send(type: string, data: Record<string, unknown>): void {
    this.socket.send(JSON.stringify(toPlainJson({ type, data })));
  }

  /** A reply belongs to the prompt that was out when it arrived, however long it then waits its turn. */
  receive(bytes: Buffer): void {
    const prompt = this.awaitsPong ? undefined : this.prompt;
    if (this.queued >= MOST_QUEUED) this.socket.close(POLICY_VIOLATION, "Too many frames at once.");
    else this.inTurn(() => this.obey(bytes, prompt));
  }

  sync(): void {
    if (this.isSyncQueued) return;
    this.isSyncQueued = true;
    this.inTurn(() => {
      this.isSyncQueued = false;
      return this.catchUp();
    });
  }

  recheck(): void {
    this.inTurn(() => this.checkCredential());
  }

  /** The page draws an image that it has fetched only when something else changes, so it is sent a line of log. */
  redraw(imageName: string): void {
    if (!this.peer.isPage) return;
    const data = logData(this.peer.context.parts.foundation.clock.now(), null, "ARTIFACT", `Image: ${imageName}`);
    setTimeout(() => this.send("log", data), PAGE_WAIT_MS).unref();
  }

  /** Cancels the session's run, unless it has ended. */
  cancel(): void {
    const { context, visibility } = this.peer;
    this.inTurn(async () => {
      await this.checkCredential();
      const { run_id } = await context.sessions.load(this.session.id, visibility.caller);
      const why = { by: visibility.caller.id, reason: "Cancelled in ChatDev's front end." };
      // A page also closes its socket to launch again after a failure, and that run can still be retried.
      const { status } = run_id === null ? {} : await context.hub.runs.get(run_id);
      if (run_id !== null && (status === "running" || status === "waiting")) await context.hub.runs.cancel(run_id, why);
    });
  }

  private inTurn(work: () => Promise<void>): void {
    const { context } = this.peer;
    this.queued++;
    this.queue = this.queue
      .then(work)
      .catch(async (error: unknown) => {
        if (context.closing.aborted) return;
        const { detail, code } = await explain(context, error);
        // On an error frame the front end takes the run for ended, and accepts no further reply.
        if (this.peer.isPage && REFUSED_REPLY.includes(code)) {
          this.send("log", {
            ...logData(context.parts.foundation.clock.now(), null, "ERROR", detail, { code }),
            level: "WARNING",
          });
        } else this.send("error", { message: detail, code });
        if (code === "unauthenticated") this.socket.close(POLICY_VIOLATION);
      })
      .finally(() => this.queued--);
  }

  private async checkCredential(): Promise<void> {
    const { context, incoming, visibility } = this.peer;
    if (await context.gatekeeper.stillAdmits(incoming, visibility.caller)) return;
    throw new HandraiseError("unauthenticated", "The credential has expired or was revoked.");
  }

  private async obey(bytes: Buffer, prompt: string | undefined): Promise<void> {
    const { context, visibility } = this.peer;
    const { limits, clock } = context.parts.foundation;
    context.gatekeeper.count(visibility.caller);
    const { type, data } = frame.safeParse(await parseJson(bytes, limits)).data ?? {};
    if (type === "ping") return this.send("pong", { timestamp: clock.now() / 1000 });
    if (type === "human_input") return this.answer(data, prompt);
    if (type !== "get_status") throw invalid("Unknown message type. Send human_input, ping or get_status.");
    const session = await context.sessions.load(this.session.id, visibility.caller);
    this.send("status", statusData(session, (await runOf(context, visibility, session))?.run));
  }

  private async answer(data: unknown, prompt: string | undefined): Promise<void> {
    const { context, visibility } = this.peer;
    const { caller } = visibility;
    await this.checkCredential();
    if (caller.role === "agent") throw new HandraiseError("forbidden", "An agent's token cannot answer a question.");
    const given = humanInput.safeParse(data ?? {}).data;
    if (!given) throw invalid("human_input takes input, as text, and attachments, as a list of ids.");
    const files = await context.sessions.filesForReply(this.session, given.attachments ?? []);
    const text = given.input ?? "";
    if (text.trim() === "" && files.length === 0) throw invalid("Empty input. Send some text, or an attachment.");
    const id = given.question_id ?? prompt;
    if (id === undefined) throw new HandraiseError("wrong_status", "The session is not waiting for input.");
    const question = await visibility.question(id);
    if (question.rootId === null || question.rootId !== this.session.run_id) {
      throw invalid("That question is not of this session's run.");
    }
    const answering = context.hub.answer(question.id, {
      by: caller.id,
      channel: "chatdev",
      text,
      version: this.shown.get(question.id) ?? 0,
      attachments: files.map(({ name, mediaType, data }) => ({ name, mediaType, data })),
      metadata: { attachment_count: files.length, input_size: text.length },
    });
    const promptAgain = (): void => {
      if (this.prompt === question.id) this.prompt = undefined;
      this.sync();
    };
    const { status, question: latest } = await answering.catch((error: unknown) => {
      if (isHandraiseError(error, "out_of_date")) promptAgain();
      throw error;
    });
    promptAgain();
    if (status !== "unclear")
      return this.send("input_received", { message: "Input received", question_id: question.id });
    throw new HandraiseError("invalid_answer", `That reply was unclear. Send one of: ${latest.outcomes.join(", ")}.`);
  }

  private async catchUp(): Promise<void> {
    const { context, visibility } = this.peer;
    const { parts } = context;
    if (this.socket.readyState !== this.socket.OPEN) return;
    const session = await context.sessions.load(this.session.id, visibility.caller);
    const isNew = session.run_id !== this.session.run_id;
    this.session = session;
    // The page sets itself to "running" when its launch returns, and would lose a prompt or an end that came first.
    if (isNew && this.peer.isPage) await delay(PAGE_WAIT_MS);
    const found = await runOf(context, visibility, session);
    if (!found) return;
    const { run, row } = found;
    if (isNew) {
      [this.prompt, this.progress, this.reported] = [undefined, new Progress(this.peer.isPage), undefined];
      const { task } = await visibility.masked(await parts.runs.state(run.id), row);
      this.send("workflow_started", { yaml_file: session.yaml_file, task_prompt: task, run_id: run.id });
    }
    if (this.prompt !== undefined && !run.questions.some(({ id }) => id === this.prompt)) {
      this.send("input_received", { message: "The prompt was settled elsewhere", question_id: this.prompt });
      this.prompt = undefined;
    }
    for (const [type, data] of await this.progress.news(parts.foundation.store, session, run)) {
      this.send(type, await visibility.masked(data, row));
    }
    const next = run.questions.find((question) => this.isForCaller(question));
    if (next && this.prompt === undefined) await this.ask(next);
    const end = `${run.status} ${run.updatedAt}`;
    if (this.reported === end) return;
    if (run.status === "failed") this.send("error", { message: run.error?.message, code: run.error?.code });
    if (run.status === "cancelled") this.send("workflow_cancelled", { message: "The run was cancelled" });
    if (run.status === "completed") {
      const ends = await visibility.masked(await nodeEnds(parts.foundation.store, run.id, -1), row);
      this.send("workflow_completed", await completedData(parts, run, ends));
    }
    this.reported = end;
  }

  /**
   * All that the client sent before it read the ping arrives before the pong, so none of it can answer this prompt.
   * A client that is slow to pong is sent the prompt anyway, and its replies count from the pong on.
   */
  private async ask(question: Question): Promise<void> {
    const mark = `prompt ${++this.pings}`;
    const ponged = deferred();
    const hear = (data: Buffer): void => {
      if (data.toString() !== mark) return;
      this.awaitsPong = false;
      ponged.resolve();
    };
    this.awaitsPong = true;
    this.socket.removeAllListeners("pong").on("pong", hear).ping(mark);
    await endsWithin(ponged.promise, PONG_WAIT_MS);
    // Frames that came in one packet with the pong are handled first.
    await new Promise(setImmediate);
    this.prompt = question.id;
    this.shown.set(question.id, question.version);
    this.send("human_input_required", promptData(question));
  }

  /** An agent is shown prompts, though it cannot answer them. */
  private isForCaller({ to, assignees, answers }: Question): boolean {
    const { id, role, identities } = this.peer.visibility.caller;
    const isCaller = (name: string): boolean => identities.resolve(name) === id;
    const hasVoted = answers.some(({ by, counted }) => counted && isCaller(by));
    return role === "agent" || ((to === null || assignees.some(isCaller)) && !hasVoted);
  }
}

function invalid(message: string): HandraiseError {
  return new HandraiseError("invalid_input", message);
}
