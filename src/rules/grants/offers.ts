// The inbox's bundle holds this file too, so it imports nothing that needs Node.
import { DAY_MS, HOUR_MS, MINUTE_MS, readDuration } from "../../base/duration.js";
import { isRecord } from "../../base/options.js";
import { oneLine } from "../../base/printable.js";
import { toPlainJson } from "../../base/values.js";
import { isShellCall } from "../../questions/call-shapes.js";
import type { GrantInput, Question } from "../../questions/types.js";

export const DEFAULT_GRANT_MS = DAY_MS;
const MOST_FIELDS = 200;
const LONGEST_VALUE = 60;

const COMMAND = /^(command|cmd)$/;
/** Fields that say who or what a call is about, most telling first. Each is tested against the words of a key. */
const SUBJECTS = [
  /\b(customer|client|account|user|tenant|payee|recipient|vendor|supplier|to|email|iban)\b/,
  /\b(repo|repository|project|file|path|url|host|domain|table|database|channel|service)\b/,
];
/** Fields that change what a number or an action means, and so stay the same beside the subject. */
const QUALIFIERS =
  /\b(currency|unit|env|environment|branch|method|action|operation|cwd|workdir|dir|command|cmd|query|sql|statement|script)\b/;
export const AMOUNTS = /\b(amount|total|price|cost|sum|value|cents|quantity|qty|count|limit|size|discount)\b/;

/** A ready-made grant, for a button. */
export interface GrantChoice {
  /** A few words, such as `Same customer, amount up to 80, for 7 days`. */
  label: string;
  /** What `describeGrant` says of it. */
  description: string;
  grant: GrantInput;
}

/** A value in the content that a grant can hold the same, or bound if it is a number. */
export interface GrantField {
  path: string;
  value: string | number | boolean;
}

type Offered = Pick<Question, "grants" | "quorum" | "form" | "choices" | "signedInWithin">;
type Described = Pick<Question, "kind" | "content">;

/** Why an approval of this question cannot come with a grant, if it cannot. */
export function whyNoGrant({ grants, quorum, form, choices, signedInWithin }: Offered): string | undefined {
  if (!grants) return "This question offers no grants. Its asker or a rule has to set grants: true.";
  if ((quorum?.approvals ?? 1) > 1)
    return "This question needs several approvals, so one person cannot grant more like it.";
  if (signedInWithin !== undefined) return "This question needs a recent sign-in each time, so it offers no grants.";
  if (form) return "This question has a form, which a grant could not fill in.";
  return choices.some(({ means }) => means === "approve") ? undefined : "None of this question's outcomes approves.";
}

/**
 * Up to three grants that suit the content, narrowest first, and none where the question offers none. No bound is above
 * what is being approved. The last is the one to fill a form with.
 */
export function grantChoices(question: Offered & Described): GrantChoice[] {
  if (whyNoGrant(question)) return [];
  const fields = grantFields(question.content);
  const named = (pattern: RegExp): GrantField[] => fields.filter(({ path }) => pattern.test(wordsOf(path)));
  const amounts = named(AMOUNTS).filter(
    ({ value, path }) => typeof value === "number" && value >= 0 && !/\bid$/.test(wordsOf(path)),
  );
  const patterns = isShellCall(question.content, question.kind) ? [COMMAND, ...SUBJECTS] : SUBJECTS;
  const subjects = patterns
    .map((pattern) => named(pattern).filter((field) => !amounts.includes(field)))
    .find((found) => found.length > 0);
  const grants: Array<[string, GrantInput]> = [["Exactly this again", { for: "1d" }]];
  if (subjects) {
    // An amount that is text cannot be bounded, and must not be left free.
    const fixed = [...subjects, ...named(QUALIFIERS), ...named(AMOUNTS).filter((field) => !amounts.includes(field))];
    const same = [...new Set([...fixed.map(({ path }) => path), ...listsIn(question.content)])];
    const atMost = Object.fromEntries(amounts.map(({ path, value }) => [path, Number(value)]));
    const terms = { same, ...(amounts.length > 0 && { atMost }) };
    const bounds = amounts.slice(0, 1).map(({ path, value }) => `, ${path} up to ${value}`);
    const label = `Same ${subjects[0]?.path}${bounds.join("")}`;
    grants.push([label, { for: "1h", uses: 10, ...terms }], [label, { for: "7d", uses: 10, ...terms }]);
  }
  return grants.map(([label, grant]) => ({
    label: `${oneLine(label, 50)}, for ${spanOf(grant)}`,
    description: describeGrant(question, grant),
    grant,
  }));
}

/** What a grant will allow, in one sentence. Give it the masked question, with any edit as its content. */
export function describeGrant({ kind, content }: Described, grant: GrantInput): string {
  const { uses, same = [], atMost = {} } = grant;
  const noun = `${kind === null ? "" : `"${oneLine(kind, LONGEST_VALUE)}" `}${uses === 1 ? "question" : "questions"}`;
  const howMany = uses === undefined ? "any number of" : uses === 1 ? "one more" : `up to ${uses} more`;
  const conditions = [
    ...(kind === null || content === null ? ["the message is the same"] : []),
    ...same.map((path) => `${oneLine(path, LONGEST_VALUE)} is ${shown(valueAt(content, path))}`),
    ...Object.entries(atMost).map(([path, bound]) => `${oneLine(path, LONGEST_VALUE)} is at most ${bound}`),
  ];
  const isExact = same.length + Object.keys(atMost).length === 0;
  if (isExact && content !== null) conditions.push("the content is identical");
  const rest = isExact ? "" : ", whatever else they hold";
  return `For ${spanOf(grant)}, approves ${howMany} ${noun} from the same asker where ${conditions.join(" and ")}${rest}.`;
}

/** The single values in the content, outside lists, for a form to offer. */
export function grantFields(content: unknown, prefix = ""): GrantField[] {
  const fields = entriesOf(content).flatMap(([key, value]): GrantField[] => {
    const isSingle = typeof value === "string" || typeof value === "number" || typeof value === "boolean";
    return isSingle ? [{ path: prefix + key, value }] : grantFields(value, `${prefix}${key}.`);
  });
  return fields.slice(0, MOST_FIELDS);
}

/** A path is keys and list positions, joined by dots. */
export function valueAt(content: unknown, path: string): unknown {
  let value = content;
  for (const key of path.split(".")) {
    if (value instanceof Map) value = value.get(key);
    else if ((isRecord(value) || Array.isArray(value)) && Object.hasOwn(value, key)) value = value[key as never];
    else return undefined;
  }
  return value;
}

/** A list may hold more payees or amounts, so a ready-made grant does not leave one free. */
function listsIn(content: unknown, prefix = ""): string[] {
  return entriesOf(content).flatMap(([key, value]) =>
    Array.isArray(value) ? [prefix + key] : listsIn(value, `${prefix}${key}.`),
  );
}

function entriesOf(content: unknown): Array<[string, unknown]> {
  return isRecord(content) ? Object.entries(content).filter(([key]) => key !== "" && !key.includes(".")) : [];
}

/** `payee.accountId` gives `payee account id`. */
export function wordsOf(path: string): string {
  return path
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[._-]+/g, " ")
    .toLowerCase();
}

function shown(value: unknown): string {
  return oneLine(JSON.stringify(toPlainJson(value)), LONGEST_VALUE);
}

function spanOf(grant: GrantInput): string {
  const milliseconds = readDuration(grant.for ?? DEFAULT_GRANT_MS) ?? 0;
  const units = [
    [DAY_MS, "day"],
    [HOUR_MS, "hour"],
    [MINUTE_MS, "minute"],
  ] as const;
  const [size, unit] = units.find(([length]) => milliseconds % length === 0) ?? [1000, "second"];
  return `${milliseconds / size} ${unit}${milliseconds === size ? "" : "s"}`;
}
