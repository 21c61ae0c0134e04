import { isoTime } from "../base/clock.js";
import { HandraiseError, isHandraiseError } from "../base/errors.js";
import { type Reading, readByRules, readExact } from "../replies/built-in-reader.js";
import type { Transaction } from "../store/contract.js";
import { type AttachmentFile, describeAttachments, prepareAttachments, saveAttachments } from "./attachments.js";
import { checkAnswerShape, checkForm, chosenOutcome } from "./check-answer.js";
import { checkEdit } from "./edits.js";
import { checkEligible, checkUnclaimed } from "./eligibility.js";
import { alreadySettled, idsOf, type Lifecycle } from "./lifecycle.js";
import { scrub, secretsOf } from "./masks.js";
import { saveProgress } from "./question-table.js";
import { decisionFrom, isBarredRequester, isObjection } from "./quorum.js";
import { type StoredQuestion, toMaskedRecord, toRecord, versionOf } from "./stored-question.js";
import type { Answer, AnswerInput, AnswerResult } from "./types.js";
import { refuseOutOfDate } from "./versions.js";
import { checkWordsGiven, splitWordedReply, unlessGuessed } from "./worded-outcomes.js";

/** Older unclear replies stay in the audit log. */
const MOST_UNCOUNTED_KEPT = 20;
const RECORDED_REFUSALS = ["already_settled", "forbidden", "claimed", "invalid_answer", "out_of_date"];

/** The one path of every answer: eligibility, validation, reading, quorum, record. */
export class Answering {
  constructor(private readonly lifecycle: Lifecycle) {}

  async answer(id: string, given: AnswerInput): Promise<AnswerResult> {
    const { foundation } = this.lifecycle;
    const input = checkAnswerShape(given, foundation.limits);
    const files = prepareAttachments(input.attachments, foundation, "invalid_answer");
    const question = await this.lifecycle.load(id);
    try {
      return await this.accept(question, splitWordedReply(question, input), files);
    } catch (error) {
      if (isHandraiseError(error) && RECORDED_REFUSALS.includes(error.code)) {
        const data = { ...this.forRecord(question, input), code: error.code };
        // The refusal is what the caller must hear, even if it cannot be recorded.
        await foundation.audit
          .record({ type: "answer.refused", ...idsOf(question), actor: input.by, data })
          .catch(() => {});
      }
      throw error;
    }
  }

  /** How a reply would be read, without keeping it. */
  async preview(id: string, text: string): Promise<Reading> {
    const input = checkAnswerShape({ by: "preview", text }, this.lifecycle.foundation.limits);
    const question = await this.lifecycle.load(id);
    if (isTakenAsItIs(question, input.text))
      return { outcome: null, by: "none", reason: "The reply is taken as it is." };
    const { outcome } = splitWordedReply(question, input);
    return this.read(question, { ...input, text: outcome ?? input.text }, async () => {});
  }

  private async accept(known: StoredQuestion, input: AnswerInput, files: AttachmentFile[]): Promise<AnswerResult> {
    const { foundation, seams } = this.lifecycle;
    const { by, text, data, channel = "library" } = input;
    // Checked before anything is said about the question, and again under the lock.
    await checkEligible(foundation.store, undefined, known, by);
    if (known.status !== "open") throw alreadySettled(known);
    const chosen = chosenOutcome(known, input);
    const edited = input.edited === undefined ? null : await checkEdit(known, input.edited);
    const keep = async (): Promise<void> => {
      await checkEligible(foundation.store, seams.directory, known, by);
      await foundation.audit.record({
        type: "answer.received",
        ...idsOf(known),
        actor: by,
        data: this.forRecord(known, input),
      });
    };
    const needsReading = chosen === undefined && !isTakenAsItIs(known, text);
    const reading = needsReading ? await this.read(known, input, keep) : null;
    const outcome = chosen ?? reading?.outcome ?? null;
    const counted = !needsReading || outcome !== null;
    if (counted && known.asked.form) await checkForm(known, outcome, data);

    const answer: Answer = {
      by,
      at: isoTime(foundation.clock.now()),
      channel,
      outcome,
      text: text ?? null,
      data: data ?? null,
      edited,
      attachments: describeAttachments(files),
      metadata: input.metadata ?? {},
      reading,
      counted,
      ...(input.version !== undefined && { saw: input.version }),
    };
    checkWordsGiven(known, answer);
    const take = async (tx: Transaction, locked: StoredQuestion): Promise<void> => {
      await checkEligible(tx, seams.directory, locked, by);
      checkUnclaimed(locked, by);
      if (counted) refuseOwnApproval(locked, answer);
      refuseOutOfDate(locked, answer);
      answer.version = versionOf(locked) + 1;
      saveAttachments(tx, locked.id, files);
      await this.count(tx, locked, answer, input);
    };
    const question = await this.lifecycle.whileOpen(known, take, by);
    const status = question.status === "decided" ? "decided" : counted ? "recorded" : "unclear";
    return { status, question: toMaskedRecord(question), reading };
  }

  private async count(tx: Transaction, question: StoredQuestion, answer: Answer, input: AnswerInput): Promise<void> {
    const earlier = (question.progress.answers ?? []).map((other) =>
      answer.counted && other.by === answer.by ? { ...other, counted: false } : other,
    );
    const uncounted = earlier.filter(({ counted }) => !counted);
    const dropped = uncounted.slice(0, Math.max(0, uncounted.length - MOST_UNCOUNTED_KEPT));
    question.progress.answers = [...earlier.filter((other) => !dropped.includes(other)), answer];
    const decision = answer.counted ? decisionFrom(question, answer) : undefined;
    if (!decision || decision.source === "quorum") {
      const type = answer.counted ? "answer.recorded" : "answer.unclear";
      const data = { ...this.forRecord(question, input), outcome: answer.outcome };
      this.lifecycle.foundation.audit.append(tx, { type, ...idsOf(question), actor: answer.by, data });
    }
    await this.lifecycle.tell(tx, { type: "answered", question });
    if (decision) return this.lifecycle.decide(tx, question, decision);
    saveProgress(tx, question);
    if (answer.counted) await this.lifecycle.seams.directory?.refill(tx, question);
  }

  /** `keep` stores the reply, before a model call that may fail or hang. */
  private async read(question: StoredQuestion, input: AnswerInput, keep: () => Promise<void>): Promise<Reading> {
    const { text = "" } = input;
    const { choices: outcomes, message, defaultOutcome } = question.asked;
    const context = { outcomes, message, defaultOutcome };
    const exact = readExact(text, context);
    if (exact) return exact;
    const readWithModel = await this.lifecycle.seams.modelReading?.(question);
    if (!readWithModel) return readByRules(text, context);
    await keep();
    return unlessGuessed(question, await readWithModel(maskedText(question, input) ?? ""));
  }

  private forRecord(question: StoredQuestion, input: AnswerInput): Record<string, string | undefined> {
    return { outcome: input.outcome?.slice(0, 512), channel: input.channel, text: maskedText(question, input) };
  }
}

/** The answer's own edit is not on the question yet, and its text may repeat a sensitive value from there. */
function maskedText(question: StoredQuestion, { text, edited }: AnswerInput): string | undefined {
  return scrub(text, secretsOf(toRecord(question), edited));
}

/** Whether the reply is the answer itself, with no outcome to read from it. */
function isTakenAsItIs({ asked }: StoredQuestion, text: string | undefined): boolean {
  if (asked.choices.length === 0) return true;
  if (!asked.freeText) return false;
  const reply = text?.trim();
  return reply === "" ? asked.defaultOutcome === undefined : !asked.choices.some(({ name }) => name === reply);
}

function refuseOwnApproval(question: StoredQuestion, { by, outcome }: Answer): void {
  if (!isBarredRequester(question, by) || isObjection(question, outcome)) return;
  throw new HandraiseError("forbidden", `${by} requested question ${question.id}, so someone else must approve it.`);
}
