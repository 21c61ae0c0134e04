import { approves, approvesWithNote, isAcknowledgement, isBareAnswer, isNote } from "./approves.js";
import { GOES_AHEAD } from "./english/keyword.js";
import { markReferences } from "./english/note.js";
import { type Framing, framingOf } from "./framing.js";
import { commentedOutcome, labelOf, namedOutcome, numberedOutcome } from "./labels.js";
import { withNamesMarked } from "./names.js";
import { doubtAbout, firmDoubtAbout, objectionsIn } from "./objections.js";
import { holdsBack, impliedMeaning, isNamedInOtherLanguage, type Meaning, type Outcome } from "./outcomes.js";
import { tidy, wordsOf } from "./words.js";

export interface Reading {
  outcome: string | null;
  by: "exact" | "default" | "rules" | "model" | "none";
  /** One sentence that tells the person how the reply was read, or why it was not. */
  reason: string;
  /** The outcome that only a model saw in the reply. It counts once the person has chosen it. */
  suggested?: string;
}

export interface ReplyContext {
  outcomes: readonly Outcome[];
  message?: string;
  defaultOutcome?: string;
}

/** Only this many characters are read. A longer reply can refuse or ask for changes, and never approves. */
export const READ_LENGTH = 2000;

export const EITHER_WAY = "The way the question is put, this reply could mean either choice.";

const IN_WORDS: Record<Meaning, string> = {
  approve: "an approval",
  reject: "a refusal",
  revise: "a request for changes",
};

/** Reads a blank reply, or an outcome's name, label or number. Undefined means that a model or the rules should look. */
export function readExact(text: string, { outcomes, defaultOutcome }: ReplyContext): Reading | undefined {
  const trimmed = text.trim();
  if (trimmed === "") {
    if (defaultOutcome === undefined) return unclear("The reply is blank, and the question has no default.");
    return { outcome: defaultOutcome, by: "default", reason: `A blank reply takes the default, "${defaultOutcome}".` };
  }
  const outcome = outcomes.find(({ name }) => name === trimmed) ?? pickedOutcome(trimmed, outcomes);
  return outcome && { outcome: outcome.name, by: "exact", reason: `The reply chooses "${outcome.name}".` };
}

function pickedOutcome(text: string, outcomes: readonly Outcome[]): Outcome | undefined {
  const reply = tidy(text.slice(0, READ_LENGTH));
  const whole =
    text.length <= READ_LENGTH ? (namedOutcome(reply, outcomes) ?? numberedOutcome(reply, outcomes)) : undefined;
  return whole ?? commentedOutcome(reply, outcomes);
}

/** Maps everyday approval, refusal and requests for change onto the outcomes that have those meanings. */
export function readByRules(text: string, { outcomes, message }: ReplyContext): Reading {
  const trimmed = text.trim();
  const words = wordsOf(withNamesMarked(trimmed.slice(0, READ_LENGTH)));
  const framing = framingWith(outcomes, message);
  const approving = trimmed.length <= READ_LENGTH && approves(words, framing);
  const meanings: Meaning[] = approving ? ["approve"] : objectionsIn(words, framing);
  const [first] = meanings;
  if (first === undefined) return unclear(whyNot(words, framing));

  const mentioned = outcomes.filter(({ name }) => mentions(words, name));
  const rival = mentioned.find(({ means }) => means === undefined);
  if (rival) return unclear(`The reply reads as ${IN_WORDS[first]}, but also mentions "${rival.name}".`);
  for (const meaning of meanings) {
    const fitting = outcomes.filter(({ means }) => means === meaning);
    if (fitting.length === 0) continue;
    const [outcome, other] = fitting.length === 1 ? fitting : fitting.filter((one) => mentioned.includes(one));
    if (outcome && !other) {
      return {
        outcome: outcome.name,
        by: "rules",
        reason: `The reply was read as ${IN_WORDS[meaning]}: "${outcome.name}".`,
      };
    }
    const names = fitting.map(({ name }) => `"${name}"`).join(" or ");
    return unclear(`The reply reads as ${IN_WORDS[meaning]}, which could be ${names}.`);
  }
  return unclear(`The reply reads as ${IN_WORDS[first]}, and no choice is known to mean that.`);
}

export function readWithoutModel(text: string, context: ReplyContext): Reading {
  return readExact(text, context) ?? readByRules(text, context);
}

/** Whether the words are known to take nothing back from a choice: they repeat it, or only thank or acknowledge. */
export function agreesWith(text: string, context: ReplyContext, chosen: string | null): boolean {
  const trimmed = text.trim();
  if (trimmed === "" || (chosen !== null && readWithoutModel(trimmed, context).outcome === chosen)) return true;
  return trimmed.length <= READ_LENGTH && isAcknowledgement(wordsOf(withNamesMarked(trimmed)));
}

/** Whether the words approve, with at most a routine note beside that. For someone who has also picked the outcome. */
export function readsAsNotedApproval(text: string, { outcomes, message }: ReplyContext): boolean {
  return approvesWithNote(wordsOfNote(text), framingWith(outcomes, message));
}

/** Whether the note on a hand-over is known to say nothing about the question itself. */
export function onlyPassesOn(note: string): boolean {
  return isNote(wordsOfNote(note), "passingOn");
}

/** Whether an outcome or a keyword of this name lets the work go ahead. */
export function goesAhead(name: string): boolean {
  // ChatDev's own workflows write a verdict as "<INFO> Finished".
  const bare = name.toLowerCase().replace(/<info>|[\s_-]/g, "");
  return impliedMeaning(bare) === "approve" || GOES_AHEAD.has(bare) || isNamedInOtherLanguage("goAheadName", name);
}

/** No words for a text that is too long to be read whole. */
function wordsOfNote(text: string): string[] {
  return text.length > READ_LENGTH ? [] : wordsOf(markReferences(withNamesMarked(text)));
}

/**
 * Why the comment beside a chosen outcome calls for a confirmation, if it does. Beside an approval, any wording that is
 * not known to agree, or to be a routine note, does. No model is asked, since a wrong yes from one would skip the confirmation.
 */
export function doubtInComment(comment: string, context: ReplyContext, chosen: Outcome): string | undefined {
  if (agreesWith(comment, context, chosen.name)) return undefined;
  if (isNote(wordsOfNote(comment), "note") || readsAsNotedApproval(comment, context)) return undefined;
  const isApproval = chosen.means === undefined ? goesAhead(chosen.name) : chosen.means === "approve";
  if (!isApproval && !reservationIn(comment, context, chosen)) return undefined;
  const { outcome } = readWithoutModel(comment, context);
  const reads = outcome === null ? "does not read as a plain yes" : `reads as "${outcome}"`;
  return `Your comment ${reads}. "${chosen.name}" lets the work go ahead at once, whatever the comment asks for.`;
}

/**
 * Why no reader, a model included, should let this reply go ahead as `picked`. Unknown wording is no such reason.
 * Where no outcome is known to approve, any without a meaning may be the one that does, as "pay" is beside "hold".
 */
export function reservationIn(text: string, { outcomes, message }: ReplyContext, picked: Outcome): string | undefined {
  const approving = outcomes.filter(({ means }) => means === "approve");
  const suspects = approving.length > 0 ? approving : outcomes.filter(({ name, means }) => !means && !holdsBack(name));
  if (!suspects.includes(picked)) return undefined;
  const trimmed = text.trim();
  const words = wordsOf(withNamesMarked(trimmed.slice(0, READ_LENGTH)));
  const framing = framingWith(outcomes, message);
  if (trimmed.length <= READ_LENGTH && approves(words, framing)) return undefined;
  const turnsRound = framing.stance === "negative" || framing.stance === "faultFinding";
  if (turnsRound && isBareAnswer(words)) return EITHER_WAY;
  const [objection] = objectionsIn(words, framing);
  if (objection && (picked.means === "approve" || suspects.length === 1 || mentions(words, picked.name))) {
    return `The reply reads as ${IN_WORDS[objection]}, so it was not taken for "${picked.name}".`;
  }
  return firmDoubtAbout(words) ?? firmDoubtAbout(wordsOf(tidy(trimmed.slice(READ_LENGTH).slice(-READ_LENGTH))));
}

export function framingWith(outcomes: readonly Outcome[], message: string | undefined): Framing {
  const framing = framingOf(message);
  // With {name: "yes", means: "reject"}, the everyday words and the author's point opposite ways.
  const inverted = outcomes.some(({ name, means }) => {
    const implied = impliedMeaning(name);
    return implied !== undefined && means !== undefined && (implied === "approve") !== (means === "approve");
  });
  // Well-known names are in the grammar already, with the care that "yes" and "ship" need.
  const label = outcomes
    .filter(({ name, means }) => means === "approve" && !impliedMeaning(name))
    .map(({ name }) => labelOf(name))
    .filter((words) => words.length > 0);
  return { ...framing, stance: inverted ? "negative" : framing.stance, slots: { ...framing.slots, label } };
}

/** Whether the name occurs in the reply, with "approve" counting for "approved". */
function mentions(words: readonly string[], name: string): boolean {
  const stem = (word = ""): string => word.replace(/(?<=...)(?:ed|e)$/, "");
  const label = labelOf(name).map((word) => stem(word));
  return label.length > 0 && words.some((_, at) => label.every((word, offset) => stem(words[at + offset]) === word));
}

function whyNot(words: readonly string[], framing: Framing): string {
  const plain: Framing = { ...framing, stance: "plain" };
  const turnsOnQuestion =
    framing.stance !== "plain" && (approves(words, plain) || objectionsIn(words, plain).length > 0);
  return turnsOnQuestion ? EITHER_WAY : doubtAbout(words);
}

function unclear(reason: string): Reading {
  return { outcome: null, by: "none", reason };
}
