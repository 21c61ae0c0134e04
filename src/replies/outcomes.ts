import { HandraiseError } from "../base/errors.js";
import { checkCount, MOST } from "../base/fixed-limits.js";
import { didYouMean } from "../base/suggest.js";
import { isInOtherLanguage } from "./languages.js";
import { tidy, wordsOf } from "./words.js";

/** What an outcome does to the thing under review. */
export type Meaning = "approve" | "reject" | "revise";

/** A named choice that routes a flow. */
export interface Outcome {
  name: string;
  description?: string;
  means?: Meaning;
}

export type OutcomeInput = string | { name: string; description?: string; means?: Meaning };

const MEANINGS: readonly Meaning[] = ["approve", "reject", "revise"];
const KEYS = ["name", "description", "means"];

/** Written without separators, so that `needs_revision`, `needs-revision` and `needsRevision` are one name. */
const WELL_KNOWN_NAMES: Record<Meaning, string> = {
  approve: `approve approved approval accept accepted allow allowed authorise authorised authorize authorized confirm
    confirmed continue go goahead grant granted lgtm ok okay permit permitted proceed publish ship shipit signoff
    signedoff yes`,
  reject: `abort block blocked cancel cancelled canceled decline declined denied deny disallow disallowed disapprove
    disapproved discard no nogo notapproved refuse refused reject rejected rejection stop veto vetoed`,
  revise: `amend change changes changesneeded changesrequested edit edits modify needschange needschanges needsedit
    needsedits needsrevision needsrevisions needsrework needswork redo requestchanges requestrevision revise revision
    revisionneeded revisionrequested rework rewrite sendback`,
};

const MEANING_OF_NAME = new Map(
  MEANINGS.flatMap((means) => WELL_KNOWN_NAMES[means].split(/\s+/).map((name) => [name, means] as const)),
);

/** The meaning that a well-known name implies. Nothing is guessed for any other name. */
export function impliedMeaning(name: string): Meaning | undefined {
  const inEnglish = MEANING_OF_NAME.get(name.toLowerCase().replace(/[\s_-]/g, ""));
  return inEnglish ?? MEANINGS.find((means) => isNamedInOtherLanguage(`${means}Name`, name));
}

export function isNamedInOtherLanguage(rule: string, name: string): boolean {
  return isInOtherLanguage(rule, wordsOf(tidy(name.replaceAll("_", " "))));
}

/** Whole names only: `skip_review`, `wait_and_pay` and `failover` all let work go ahead. */
const HOLDING =
  /^(?:(?:on )?hold(?: off)?|wait(?:ing)?|paused?|defer(?:red)?|postponed?|later|skip(?:ped)?|fail(?:ed|ure)?|retry|escalat(?:ed?|ion))(?: (?:it|later|(?:for|until) \w+))?$|^(?:escalate|defer) to \w+$/;

/** Whether a name such as `hold` keeps work from going ahead, though it neither refuses it nor asks for a change. */
export function holdsBack(name: string): boolean {
  const spaced = name.trim().replace(/(?<=\p{Ll})(?=\p{Lu})|[\s_-]+/gu, " ");
  return HOLDING.test(spaced.toLowerCase()) || isNamedInOtherLanguage("holdName", name);
}

/** Checks outcomes as an author wrote them, and fills in `means` for well-known names. */
export function normaliseOutcomes(inputs: readonly OutcomeInput[]): Outcome[] {
  if (!Array.isArray(inputs)) throw invalid('Outcomes must be a list, such as ["approved", "rejected"].');
  checkCount(inputs.length, "The list of outcomes");
  const seen = new Set<string>();
  return Array.from(inputs, (input: unknown, index) => {
    const outcome = toOutcome(typeof input === "string" ? { name: input } : input, index + 1);
    const key = outcome.name.trim().toLowerCase();
    if (seen.has(key)) throw invalid(`The outcome "${outcome.name}" is listed twice, ignoring case. Rename one.`);
    seen.add(key);
    return outcome;
  });
}

function toOutcome(input: unknown, position: number): Outcome {
  if (typeof input !== "object" || input === null || Array.isArray(input)) {
    throw invalid(`Outcome ${position} must be a name in quotes, or {name, description, means}.`);
  }
  const { name, description, means } = input as Record<string, unknown>;
  if (typeof name !== "string" || name.trim() === "") {
    throw invalid(`Outcome ${position} has no name. Give it one as text, such as "approved".`);
  }
  if (name.length > MOST.name)
    throw invalid(`Outcome ${position} has a name of over ${MOST.name} characters. Shorten it.`);
  const stray = Object.keys(input).find((key) => !KEYS.includes(key));
  if (stray !== undefined) {
    const hint = didYouMean(stray, KEYS) || " Use name, description and means.";
    throw invalid(`The outcome "${name}" has an unknown key "${stray}".${hint}`);
  }
  const outcome: Outcome = { name };
  if (typeof description === "string") outcome.description = description;
  else if (description != null) throw invalid(`The description of the outcome "${name}" must be text.`);
  const meaning = means == null ? impliedMeaning(name) : checkedMeaning(means, name);
  if (meaning) outcome.means = meaning;
  return outcome;
}

function checkedMeaning(means: unknown, name: string): Meaning {
  const meaning = MEANINGS.find((known) => known === means);
  if (meaning) return meaning;
  const hint = typeof means === "string" ? didYouMean(means, MEANINGS) : "";
  throw invalid(`"means" of the outcome "${name}" must be approve, reject or revise.${hint}`);
}

function invalid(message: string): HandraiseError {
  return new HandraiseError("invalid_question", message);
}
