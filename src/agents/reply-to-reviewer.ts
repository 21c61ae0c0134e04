import { isHandraiseError, messageOf } from "../base/errors.js";
import { toText } from "../base/values.js";
import type { Models } from "../models/models.js";
import { recorded } from "../models/on-record.js";
import { withoutThinking } from "../models/structured.js";
import type { QuestionChange } from "../questions/change.js";
import type { Handling } from "../questions/handling.js";
import { idsOf, type Lifecycle } from "../questions/lifecycle.js";
import { scrub, secretsOf } from "../questions/masks.js";
import { inTraceOf } from "../questions/spans.js";
import { type StoredQuestion, toMaskedRecord, toRecord } from "../questions/stored-question.js";
import type { Programs } from "../runs/programs.js";
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import type { Jobs } from "../store/jobs.js";
import { type Conversation, loadConversation } from "./conversations.js";
import { ownModelsOf } from "./own-models.js";

export const AGENT_REPLY_TASK = "agent-reply";
const LONGEST_ENTRY = 8000;
const MOST_ENTRIES = 40;
const LONGEST_REPLY = 8000;
const CANNOT_REPLY = "The agent could not reply just now. You can ask again, or decide without it.";
/** A refusal here means that the question has moved on, and the reply is no longer wanted. */
const MOVED_ON = ["already_settled", "not_found", "too_large", "forbidden"];

const INSTRUCTIONS = `You are an agent whose work is waiting for a person's decision, and the person has written to you.
You get your work so far, the open question and the thread as JSON. Reply to the last comments, briefly and plainly.
Say only what your work supports, and say so when you do not know. Nothing that is under review has happened yet.
You cannot use tools or change anything in this reply: for a change, the person edits it or turns it down with a reason.`;

export interface AgentReplyJob {
  id: string;
  /** An unclear answer that was really a question. */
  asked?: { by: string; text: string };
}

/** Plans a job for the agent behind a question to reply, when a reviewer comments or asks something back. */
export function scheduleAgentReply(
  tx: Transaction,
  jobs: Jobs,
  { type, question }: QuestionChange,
): Promise<void> | undefined {
  if (question.runId === null) return undefined;
  const { id, progress } = question;
  const enqueue = async (key: string, payload: AgentReplyJob): Promise<void> => {
    if (await loadConversation(tx, question))
      jobs.enqueue(tx, { task: AGENT_REPLY_TASK, key, payload: { ...payload } });
  };
  if (type === "commented" && progress.comments?.at(-1)?.role === "reviewer")
    return enqueue(`${AGENT_REPLY_TASK}:${id}`, { id });
  const answer = type === "answered" ? progress.answers?.at(-1) : undefined;
  if (!answer || answer.counted || !answer.text || !asksBack(answer.text)) return undefined;
  return enqueue(`${AGENT_REPLY_TASK}:${id}:${answer.by}`, { id, asked: { by: answer.by, text: answer.text } });
}

/** Lets the agent behind an open question answer a reviewer's comment. The reply decides nothing. */
export class ReplyToReviewer {
  constructor(
    private readonly foundation: Foundation,
    private readonly lifecycle: Lifecycle,
    private readonly handling: Handling,
    private readonly models: Models,
    private readonly programs: Programs,
  ) {}

  async runJob({ id, asked }: AgentReplyJob): Promise<undefined> {
    await (asked ? this.postAsComment(id, asked) : this.reply(id)).catch((error: unknown) => {
      if (!isHandraiseError(error) || !MOVED_ON.includes(error.code)) throw error;
    });
  }

  private async postAsComment(id: string, asked: { by: string; text: string }): Promise<void> {
    const { comments = [] } = (await this.lifecycle.load(id)).progress;
    const isPosted = comments.some(({ by, text }) => by === asked.by && text === asked.text);
    if (!isPosted) await this.handling.comment(id, asked, { repeatsReply: true });
  }

  private async reply(id: string): Promise<void> {
    const question = await this.lifecycle.load(id);
    const { comments = [] } = question.progress;
    if (question.status !== "open" || comments.at(-1)?.role !== "reviewer") return;
    const conversation = await loadConversation(this.foundation.store, question);
    if (!conversation) return;
    const text = await inTraceOf(question, () => this.compose(question, conversation)).catch((error: unknown) => {
      this.foundation.closed.throwIfAborted();
      this.foundation.log.warn({ questionId: id }, `The agent could not reply on question ${id}: ${messageOf(error)}`);
      return "";
    });
    // A reply must cover every comment above it.
    if ((await this.lifecycle.load(id)).progress.comments?.length !== comments.length) return this.reply(id);
    await this.handling.comment(id, { by: "agent", role: "asker", text: text || CANNOT_REPLY });
  }

  private async compose(question: StoredQuestion, { model: stored, transcript }: Conversation): Promise<string> {
    const model =
      this.models.restore(stored) ??
      this.models.recognise(stored, ownModelsOf((await this.programs.stepOf(this.foundation.store, question))?.run));
    if (!model) throw new Error("its model is an object or has a key of its own, and this process does not have it.");
    const secrets = secretsOf(toRecord(question));
    const { message, content, comments } = toMaskedRecord(question);
    const entries =
      transcript.length > MOST_ENTRIES
        ? [...transcript.slice(0, 2), ...transcript.slice(2 - MOST_ENTRIES)]
        : transcript;
    const facts = {
      work: scrub(entries, secrets).map(shorten),
      question: { message, content: shorten(toText(content)) },
      thread: comments.map(({ role, text }) => ({ from: role === "asker" ? "you" : "person", text: shorten(text) })),
    };
    const reply = await recorded(model, this.foundation.audit, { purpose: "comment", ...idsOf(question) }).generate({
      messages: [
        { role: "system", content: INSTRUCTIONS },
        { role: "user", content: JSON.stringify(facts) },
      ],
      signal: this.foundation.closed,
    });
    return scrub(withoutThinking(reply.message.content), secrets).slice(0, LONGEST_REPLY);
  }
}

/** Whether an unclear answer is really a question to the agent. */
export function asksBack(text: string): boolean {
  return /[?？؟]$/.test(text.trim());
}

function shorten(text: string): string {
  return text.length > LONGEST_ENTRY ? `${text.slice(0, LONGEST_ENTRY)}[…]` : text;
}
