import { isoTime } from "../base/clock.js";
import { isHandraiseError } from "../base/errors.js";
import { MOST } from "../base/fixed-limits.js";
import type { Limits } from "../base/limits.js";
import { letOthersIn } from "../base/long-turns.js";
import { encodeRecord } from "../base/values.js";
import { doubtInComment, type Reading, readByRules, readExact } from "../replies/built-in-reader.js";
import { holdsBack } from "../replies/outcomes.js";
import type { Reader, Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { type AttachmentFile, describeAttachments, prepareAttachments, saveAttachments } from "./attachments.js";
import { checkAnswerShape, checkForm, chosenOutcome } from "./check-answer.js";
import type { Directory, Identities } from "./directory.js";
import { addDoubt, replyContextOf, weigh, withStanding } from "./doubts.js";
import { checkEdit } from "./edits.js";
import { checkEligible } from "./eligibility.js";
import { alreadySettled, idsOf, type Lifecycle, type Prefetch } from "./lifecycle.js";
import { scrub, secretsOf } from "./masks.js";
import type { Policy } from "./policy.js";
import type { QuestionModels } from "./question-models.js";
import { saveProgress } from "./question-table.js";
import { decisionFrom, isObjection, withOneVoteEach } from "./quorum.js";
import { inTraceOf } from "./spans.js";
import { type StoredQuestion, toMaskedRecord, toRecord, versionOf } from "./stored-question.js";
import type { Answer, AnswerInput, AnswerResult } from "./types.js";
import { refuseOutOfDate } from "./versions.js";
import { checkWordsGiven, needsWords, splitWordedReply, unlessGuessed } from "./worded-outcomes.js";

const RECORDED_REFUSALS = ["already_settled", "forbidden", "claimed", "invalid_answer", "out_of_date"];

/** An answer, with what the server knows of its author's sign-in. */
type Submission = AnswerInput & { signedInAt?: Date; signInAgeMs?: number };

/** The one path of every answer: eligibility, validation, reading, quorum, record. */
export class Answering {
  constructor(
    private readonly foundation: Foundation,
    private readonly lifecycle: Lifecycle,
    private readonly directory: Directory,
    private readonly policy: Policy,
    private readonly models: QuestionModels,
    private readonly prefetch: Prefetch,
  ) {}

  /** `signedInAt` is apart from the answer, so that no channel or program can claim it: only the server passes it. */
  async answer(id: string, given: AnswerInput, signedInAt?: Date): Promise<AnswerResult> {
    const { foundation } = this;
    const checked = checkAnswerShape(given, foundation.limits);
    const files = prepareAttachments(checked.attachments, foundation, "invalid_answer");
    const [question, identities] = await Promise.all([this.lifecycle.load(id), this.identities()]);
    const signInAgeMs = signedInAt && foundation.clock.now() - signedInAt.getTime();
    const input = { ...checked, by: identities.resolve(checked.by), signedInAt, signInAgeMs };
    try {
      // Checked before anything is said about the question, and again under the lock.
      checkEligible(question.status === "open" ? "submit" : "see", question, input.by, identities, signInAgeMs);
      return await this.accept(question, { ...input, ...splitWordedReply(question, input) }, files);
    } catch (error) {
      if (isHandraiseError(error) && RECORDED_REFUSALS.includes(error.code)) {
        const data = { ...this.forRecord(question, input), code: error.code };
        // The refusal is what the caller must hear, even if it cannot be recorded.
        await foundation.audit
          .record({ type: "answer.refused", ...idsOf(question), actor: input.by, data })
          .catch(() => {});
        // Words that could not count, because of a claim for one, still break their author's silence.
        const words = error.code === "already_settled" ? undefined : wordsOfRefused(question, input);
        if (words?.trim()) await this.note(question, input.by, words, "read").catch(() => {});
      }
      throw error;
    }
  }

  /**
   * For a reply that a channel has taken in, and will read later or not at all. Until its author's next answer counts,
   * it stops an approving expiry, and if it casts doubt on their vote it suspends that, and gives true. The words of
   * someone who has neither the question nor a vote on it are ignored.
   */
  async noteUnread(id: string, by: string, text: string): Promise<boolean> {
    try {
      return await this.note(await this.lifecycle.load(id), (await this.identities()).resolve(by), text, "unread");
    } catch (error) {
      if (!isHandraiseError(error) || !["not_found", "forbidden", "already_settled"].includes(error.code)) throw error;
      return false;
    }
  }

  /** How a reply would be read, without keeping it. */
  async preview(id: string, text: string): Promise<Reading> {
    const input = checkAnswerShape({ by: "preview", text }, this.foundation.limits);
    const question = await this.lifecycle.load(id);
    if (isTakenAsItIs(question, input.text))
      return { outcome: null, by: "none", reason: "The reply is taken as it is." };
    const { outcome } = splitWordedReply(question, input);
    return this.read(question, { ...input, text: outcome ?? input.text }, async () => {});
  }

  private async accept(known: StoredQuestion, input: Submission, files: AttachmentFile[]): Promise<AnswerResult> {
    const { foundation } = this;
    const { by, text, data, channel = "library" } = input;
    if (known.status !== "open") throw alreadySettled(known);
    const chosen = chosenOutcome(known, input);
    const edited = input.edited === undefined ? null : await checkEdit(known, input.edited);
    let wasKept = false;
    const keep = async (): Promise<void> => {
      await this.note(known, by, text ?? "", "unread", this.forRecord(known, input));
      wasKept = true;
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
      ...(known.asked.signedInWithin !== undefined && { signedInAt: input.signedInAt?.toISOString() }),
    };
    const doubt = doubtToConfirm(known, input, chosen);
    if (doubt) return this.askToConfirm(known, input, answer, doubt);
    checkWordsGiven(known, answer);
    const isGoverned = counted && (known.asked.ruling !== undefined || input.grant !== undefined);
    const check = isGoverned ? await this.policy.checkAnswer(known, answer, input.grant) : undefined;
    const take = async (tx: Transaction, locked: StoredQuestion): Promise<void> => {
      const identities = await this.identities(tx);
      const mayApprove = counted && !isObjection(locked, outcome);
      checkEligible(mayApprove ? "approve" : "answer", locked, by, identities, input.signInAgeMs);
      weigh(locked, answer, wasKept, identities);
      refuseOutOfDate(locked, answer);
      if (answer.counted) check?.(tx, locked, identities);
      answer.version = versionOf(locked) + 1;
      saveAttachments(tx, locked.id, files);
      await this.count(tx, locked, answer, input, identities);
    };
    // Masking a large question is slow, and is done twice: for the track record, and for the result.
    if (known.asked.sensitive) await letOthersIn();
    const question = await this.lifecycle.whileOpen(known, take, this.prefetch);
    if (question.asked.sensitive) await letOthersIn();
    const status = question.status === "decided" ? "decided" : answer.counted ? "recorded" : "unclear";
    return { status, question: toMaskedRecord(question), reading: answer.reading };
  }

  /** The answer comes again with the confirmation. Until then its comment is a doubt, which other approvers must see. */
  private async askToConfirm(
    known: StoredQuestion,
    input: Submission,
    answer: Answer,
    reason: string,
  ): Promise<AnswerResult> {
    const { by, text = "" } = input;
    let reading: Reading = { outcome: null, by: "none", reason };
    const question = await this.lifecycle.whileOpen(known, async (tx, locked) => {
      const identities = await this.identities(tx);
      checkEligible("approve", locked, by, identities, input.signInAgeMs);
      addDoubt(locked, by, text, "read", identities);
      reading = withStanding(locked, by, reading, identities);
      const words = { outcome: null, data: null, attachments: [], reading, counted: false };
      append(locked, { ...answer, ...words, version: versionOf(locked) + 1 }, identities, this.foundation.limits);
      saveProgress(tx, locked);
      const data = { ...this.forRecord(known, input), outcome: null };
      this.foundation.audit.append(tx, { type: "answer.unclear", ...idsOf(locked), actor: by, data });
    });
    return { status: "unclear", question: toMaskedRecord(question), reading };
  }

  /** Commits a person's words as a doubt, and with `received` the record of their arrival. True if it suspends a vote. */
  private async note(
    known: StoredQuestion,
    by: string,
    text: string,
    state: "read" | "unread",
    received?: Record<string, string | undefined>,
  ): Promise<boolean> {
    const { foundation } = this;
    let suspends = false;
    await this.lifecycle.whileOpen(known, async (tx, question) => {
      const identities = await this.identities(tx);
      checkEligible("doubt", question, by, identities);
      suspends = addDoubt(question, by, text, state, identities);
      saveProgress(tx, question);
      if (received)
        foundation.audit.append(tx, { type: "answer.received", ...idsOf(question), actor: by, data: received });
    });
    return suspends;
  }

  private identities(reader: Reader = this.foundation.store): Promise<Identities> {
    return this.directory.identities(reader);
  }

  private async count(
    tx: Transaction,
    question: StoredQuestion,
    answer: Answer,
    input: AnswerInput,
    identities: Identities,
  ): Promise<void> {
    append(question, answer, identities, this.foundation.limits);
    const decision = answer.counted ? decisionFrom(question, answer, identities) : undefined;
    if (!decision || decision.source === "quorum") {
      const type = answer.counted ? "answer.recorded" : "answer.unclear";
      const data = { ...this.forRecord(question, input), outcome: answer.outcome };
      this.foundation.audit.append(tx, { type, ...idsOf(question), actor: answer.by, data });
    }
    if (decision) return this.lifecycle.decide(tx, question, decision);
    await this.lifecycle.tell(tx, { type: "answered", question });
    saveProgress(tx, question);
    const assignments = answer.counted && (await this.directory.refill(tx, question));
    if (assignments) await this.lifecycle.reassign(tx, question, assignments, null);
  }

  /** `keep` stores the reply, before a model call that may fail or hang. */
  private async read(question: StoredQuestion, input: AnswerInput, keep: () => Promise<void>): Promise<Reading> {
    const { text = "" } = input;
    const context = replyContextOf(question);
    const exact = readExact(text, context);
    if (exact) return exact;
    const readWithModel = await this.models.replyReader(question);
    if (!readWithModel) return readByRules(text, context);
    await keep();
    const identities = await this.identities();
    const { answers = [] } = question.progress;
    const hasVoted = answers.some(({ by, outcome }) => outcome !== null && identities.mayBeSame(by, input.by));
    const masked = maskedText(question, input) ?? "";
    return unlessGuessed(question, await inTraceOf(question, () => readWithModel(masked, hasVoted)));
  }

  private forRecord(question: StoredQuestion, input: AnswerInput): Record<string, string | undefined> {
    return { outcome: input.outcome?.slice(0, 512), channel: input.channel, text: maskedText(question, input) };
  }
}

/** The answer's own edit is not on the question yet, and its text may repeat a sensitive value from there. */
function maskedText(question: StoredQuestion, { text, edited }: AnswerInput): string | undefined {
  return scrub(text, secretsOf(toRecord(question), edited));
}

/** What a refused answer says, beyond a bare vote in favour. */
function wordsOfRefused(question: StoredQuestion, { outcome, text, edited }: AnswerInput): string | undefined {
  if (outcome === undefined) return text;
  const choice = question.asked.choices.find(({ name }) => name.toLowerCase() === outcome.trim().toLowerCase());
  if (!choice || isObjection(question, choice.name) || holdsBack(choice.name)) return outcome;
  return edited == null ? text : "An edit of the content";
}

/** Whether the reply is the answer itself, with no outcome to read from it. */
function isTakenAsItIs({ asked }: StoredQuestion, text: string | undefined): boolean {
  if (asked.choices.length === 0) return true;
  if (!asked.freeText) return false;
  const reply = text?.trim();
  return reply === "" ? asked.defaultOutcome === undefined : !asked.choices.some(({ name }) => name === reply);
}

/** The one place that decides whether the comment beside a button calls for a confirmation. */
function doubtToConfirm(question: StoredQuestion, input: AnswerInput, chosen?: string): string | undefined {
  const choice = question.asked.choices.find(({ name }) => name === chosen);
  if (!input.checkComment || !input.text || !choice || needsWords(question, chosen)) return undefined;
  return doubtInComment(input.text, replyContextOf(question), choice);
}

/** A confirmation takes the place of the words that were kept while it was awaited. */
function append({ progress }: StoredQuestion, answer: Answer, identities: Identities, limits: Limits): void {
  const isConfirmed = ({ by, text, outcome, counted }: Answer): boolean =>
    answer.counted && !counted && outcome === null && by === answer.by && text === answer.text;
  const kept = (progress.answers ?? []).filter((other) => !isConfirmed(other));
  const earlier = withOneVoteEach([...kept, answer], identities).slice(0, -1);
  const dropped = surplusOf(
    earlier.filter(({ counted }) => !counted),
    answer,
    limits,
  );
  progress.answers = [...earlier.filter((other) => !dropped.has(other)), answer];
}

/** Those whose author has written again go first, so that one person's flood does not push out another's objection. */
function surplusOf(uncounted: readonly Answer[], latest: Answer, limits: Limits): Set<Answer> {
  const hasSequel = ({ by }: Answer, at: number): boolean =>
    by === latest.by || uncounted.findLastIndex((other) => other.by === by) > at;
  const sizeOf = (answer: Answer): number => encodeRecord(answer).length;
  let size = uncounted.reduce((sum, answer) => sum + sizeOf(answer), 0);
  const dropped = new Set<Answer>();
  for (const answer of new Set([...uncounted.filter(hasSequel), ...uncounted])) {
    if (uncounted.length - dropped.size <= MOST.unclearAnswers && size <= limits.content) break;
    dropped.add(answer);
    size -= sizeOf(answer);
  }
  return dropped;
}
