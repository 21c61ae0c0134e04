import { oneLine } from "../../src/base/printable.js";
import { automaticDecider } from "../../src/questions/decider.js";
import type { Decision } from "../../src/questions/types.js";
import type { Outcome, Question } from "../base/records.js";
import type { NameOf } from "../base/session.js";
import { labelOf, listed } from "../base/words.js";
import type { Tone } from "../ui/bits.js";

const TONES = { approve: "good", reject: "bad", revise: "warn" } as const;
const ACTIONS = new Map(
  Object.entries({
    approved: "Approve",
    rejected: "Reject",
    accepted: "Accept",
    declined: "Decline",
    denied: "Deny",
    allowed: "Allow",
    confirmed: "Confirm",
    revised: "Revise",
  }),
);
const PLACES: Record<string, string> = {
  inbox: "in the inbox",
  slack: "in Slack",
  email: "by email",
  api: "through the API",
  library: "from a program",
  terminal: "in a terminal",
};

export function choiceOf({ choices }: Question, outcome: string | null | undefined): Outcome | undefined {
  return choices.find(({ name }) => name === outcome);
}

export function toneOf(choice: Outcome | undefined): Tone {
  return choice?.means ? TONES[choice.means] : "plain";
}

/** Someone who objects need not fill a form in. */
export function isObjection(choice: Outcome | undefined): boolean {
  return choice?.means === "reject" || choice?.means === "revise";
}

export function placeOf(channel: string): string {
  return Object.hasOwn(PLACES, channel) ? (PLACES[channel] as string) : `through ${channel}`;
}

export function votesNeeded({ quorum }: Question): number {
  return quorum?.approvals ?? 1;
}

/** What a button says: an outcome is named for what has happened, and a button for what it does. */
export function actionOf(outcome: string): string {
  return ACTIONS.get(outcome.toLowerCase()) ?? labelOf(outcome);
}

function withEdits({ edited }: Pick<Decision, "edited">): string {
  return edited === null ? "" : " with edits";
}

/** How a settled question ended, in a word or two. */
export function verdictOf({ decision, status }: Question): string {
  return decision ? labelOf(decision.outcome ?? "answered") + withEdits(decision) : labelOf(status);
}

export function settlementOf({ decision, withdrawal, answers }: Question, nameOf: NameOf): string {
  if (withdrawal) return `Withdrawn${withdrawal.by ? ` by ${nameOf(withdrawal.by)}` : ""}`;
  if (!decision) return answers.length > 0 ? "Expired without a decision" : "Expired without an answer";
  const what =
    (decision.outcome === null ? "Answered" : `Decided as “${labelOf(decision.outcome)}”`) + withEdits(decision);
  const decider = automaticDecider({ ...decision, by: decision.by && nameOf(decision.by) } as Decision);
  if (decider) return `${what} by ${decider}`;
  const agreed = decision.answers.filter(({ outcome }) => outcome === decision.outcome).map(({ by }) => nameOf(by));
  if (agreed.length === 0) return `${what} by its deadline`;
  return `${what} by ${listed(agreed)}${agreed.length === 1 && decision.channel ? ` ${placeOf(decision.channel)}` : ""}`;
}

/** An excerpt is the start of some text or JSON, cut anywhere. This leaves its words. */
export function gistOf(excerpt: string, isMarkdown: boolean): string {
  const fields = /^[[{]/.test(excerpt)
    ? [...excerpt.matchAll(/"([\w ]+)":(?:"((?:[^"\\]|\\.)*)|(-?\d[-+.\deE]*)(?=[,}\]]))/g)]
    : [];
  const words = fields.map(([, name = "", text, number]) => `${labelOf(name)}: ${text ?? number}`).join(" · ");
  const plain =
    words.replace(/\\[nt]/g, " ").replace(/\\(.)/g, "$1") ||
    (isMarkdown ? excerpt.replace(/^#+ (.*)\n/gm, "$1 · ").replace(/^[#>]+ |\*\*|`/gm, "") : excerpt);
  return oneLine(plain.replace(/data:image\/\S*/g, "(image)"), 200);
}
