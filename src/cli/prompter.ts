import { setTimeout as delay } from "node:timers/promises";
import { asksBack } from "../agents/reply-to-reviewer.js";
import { isHandraiseError } from "../base/errors.js";
import { isInboxOnly } from "../channels/shared/wording.js";
import type { Reply } from "../channels/terminal/conversation.js";
import { Terminal } from "../channels/terminal/terminal.js";
import { partsOf } from "../hub/parts.js";
import type { Hub, HubApi } from "../hub/types.js";
import type { AnswerResult, Question } from "../questions/types.js";
import type { Run } from "../runs/types.js";
import type { CliContext } from "./context.js";
import { describeResult, describeRun } from "./describe.js";
import { exitCodeOfRun } from "./exit-codes.js";
import { sayNextCommand } from "./hints.js";

const AGENT_REPLY_TIMEOUT_MS = 15_000;
const COMMENT_JOB_DELAY_MS = 1000;
const POLL_INTERVAL_MS = 300;

/** Asks questions in the terminal and shows a run's progress. Ctrl-C stops the waiting, and leaves the run as it is. */
export class Prompter {
  readonly terminal: Terminal;
  private readonly interruption = new AbortController();
  /** Questions that this person cannot answer, or has already voted on. */
  private readonly skipped = new Set<string>();

  constructor(
    private readonly cli: CliContext,
    readonly hub: HubApi | Hub,
    private readonly person: string,
  ) {
    const { out } = cli;
    this.terminal = new Terminal(
      { input: process.stdin, output: process.stderr },
      out.json ? process.stderr : process.stdout,
    );
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
      process.once(signal, () => {
        cli.closeTimeout = 0;
        this.interruption.abort();
      });
    }
    if (!("on" in hub)) return;
    if (process.stderr.isTTY) hub.on("step.started", ({ step }) => out.say(`… ${step}`));
    hub.on("step.completed", ({ step }) => out.say(`✓ ${step}`));
    hub.on("step.failed", ({ step }) => out.say(`✗ ${step}`));
    hub.on("step.retrying", ({ step, error, attempt }) =>
      out.say(`↻ ${step}: ${error.message} (attempt ${attempt} follows)`),
    );
  }

  /** The name that this person's answers go under. A server goes by the token. */
  async id(): Promise<string> {
    return this.cli.remote?.caller.id ?? partsOf(this.hub as Hub).questions.idOf(this.person);
  }

  get interrupted(): AbortSignal {
    return this.interruption.signal;
  }

  /** Continues a run until it waits or ends. After Ctrl-C, returns its current state. */
  async advance(id: string): Promise<Run> {
    const { interrupted, hub } = this;
    const stopped = new Promise<undefined>((resolve) =>
      interrupted.addEventListener("abort", () => resolve(undefined)),
    );
    return (interrupted.aborted ? undefined : await Promise.race([hub.runs.resume(id), stopped])) ?? hub.runs.get(id);
  }

  /** Asks the run's questions and waits through its sleeps, until it ends or needs someone else's answer. */
  async runInteractively(id: string): Promise<Run> {
    for (;;) {
      const run = await this.advance(id);
      if (run.status !== "waiting" || this.interrupted.aborted) return run;
      const mayAnswer = await Promise.all(run.questions.map((open) => this.mayAnswer(open)));
      const question = run.questions[mayAnswer.indexOf(true)];
      if (question) {
        if ((await this.ask(question)) === "left") return this.hub.runs.get(id);
      } else if (run.questions.length === 0 && run.wakesAt !== null) {
        await this.pause(Math.min(Date.parse(run.wakesAt) - Date.now(), 1000));
      } else return run;
    }
  }

  /** Continues a run and prints it. Asks only in a terminal, so that a script's leftover input never answers. */
  async continueAndReport(id: string): Promise<void> {
    const asks = this.terminal.isInteractive && !this.cli.out.json;
    this.report(await (asks ? this.runInteractively(id) : this.advance(id)));
  }

  async mayAnswer(question: Question): Promise<boolean> {
    if (isInboxOnly(question)) return false;
    const { id, to, assignees } = question;
    const role = this.cli.remote?.caller?.role;
    // An assignment may hold the very address that they go by, from before it was on their profile.
    const names = [await this.id(), this.cli.remote ? this.cli.remote.caller.subject : this.person];
    return role !== "agent" && !this.skipped.has(id) && (to === null || assignees.some((name) => names.includes(name)));
  }

  /** `left`: input ended, or Ctrl-C. `elsewhere`: it was settled by someone else, or is not this person's to answer. */
  async ask(question: Question): Promise<AnswerResult | "left" | "elsewhere"> {
    try {
      const result = await this.prompt(question);
      if (typeof result === "object" && result.status === "recorded") {
        this.skipped.add(question.id);
        this.terminal.say("Your answer is recorded. More people have to agree.");
      }
      return result;
    } catch (error) {
      if (!isHandraiseError(error) || !["already_settled", "forbidden", "claimed"].includes(error.code)) throw error;
      this.skipped.add(question.id);
      this.terminal.say(error.message);
      return "elsewhere";
    }
  }

  report(run: Run): void {
    const { cli } = this;
    cli.out.print(run, () => describeRun(run));
    sayNextCommand(cli, run);
    cli.exitCode = exitCodeOfRun(run);
  }

  async prompt(question: Question): Promise<AnswerResult | "left" | "elsewhere"> {
    const { hub, person: by } = this;
    const { id } = question;
    const ended = new AbortController();
    let settled: Question | undefined;
    const watching = hub.waitFor(id, { signal: ended.signal }).then(
      (latest) => {
        settled = latest;
        ended.abort();
      },
      () => {},
    );
    try {
      const desk = {
        person: await this.id(),
        answer: (reply: Reply) => this.answer(id, reply),
        reveal: () => hub.questions.reveal(id, { by }),
        askBack: (text: string) => this.askBack(id, text),
      };
      const result = await this.terminal.put(question, desk, AbortSignal.any([ended.signal, this.interrupted]));
      if (result || !settled) return result ?? "left";
      this.terminal.say(describeResult(await hub.questions.get(id)));
      return "elsewhere";
    } finally {
      ended.abort();
      await watching;
    }
  }

  /** Gives the answer. Where it was really a question to an agent, this waits for the agent's reply. */
  async answer(id: string, reply: Reply): Promise<AnswerResult> {
    const { hub, person: by } = this;
    const result = await hub.answer(id, { ...reply, by, channel: "terminal" });
    if (result.status !== "unclear" || result.question.runId === null || !asksBack(reply.text ?? "")) return result;
    // If an agent asked, a job copies the text into the question's comments. No new comment means that no reply will
    // come.
    if ("idle" in hub) await Promise.race([hub.idle(), this.pause(AGENT_REPLY_TIMEOUT_MS)]);
    else await this.pause(COMMENT_JOB_DELAY_MS);
    const seen = result.question.comments.length;
    if ((await hub.questions.get(id)).comments.length === seen) return result;
    return { ...result, question: await this.replyAfter(id, seen) };
  }

  private async askBack(id: string, text: string): Promise<Question> {
    const { comments } = await this.hub.questions.comment(id, { by: this.person, text });
    this.terminal.say("Sent. Waiting a moment for a reply.");
    return this.replyAfter(id, comments.length);
  }

  private async replyAfter(id: string, seen: number): Promise<Question> {
    for (let waited = 0; waited < AGENT_REPLY_TIMEOUT_MS && !this.interrupted.aborted; waited += POLL_INTERVAL_MS) {
      const question = await this.hub.questions.get(id);
      if (question.comments.slice(seen).some(({ role }) => role === "asker")) return question;
      await this.pause(POLL_INTERVAL_MS);
    }
    this.terminal.say("No reply yet. It will be shown with the question.");
    return this.hub.questions.get(id);
  }

  private async pause(milliseconds: number): Promise<void> {
    await delay(Math.max(milliseconds, 1), undefined, { signal: this.interrupted }).catch(() => {});
  }
}
