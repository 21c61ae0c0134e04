import { DAY_MS, parseDuration } from "../../base/duration.js";
import { HandraiseError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { checkNames, isRecord, refuseUnknownKeys } from "../../base/options.js";
import { didYouMean } from "../../base/suggest.js";
import { encodeRecord, type Json, startOfText, toPlainJson } from "../../base/values.js";
import type { Directory, Identities } from "../../questions/directory.js";
import { couldDecideAlone, obstacleTo } from "../../questions/eligibility.js";
import { idsOf } from "../../questions/lifecycle.js";
import { maskContent, secretsOf } from "../../questions/masks.js";
import type { NewDecision } from "../../questions/policy.js";
import { meaningOf } from "../../questions/quorum.js";
import { type Asked, type StoredQuestion, toRecord } from "../../questions/stored-question.js";
import type { Answer, GrantInput } from "../../questions/types.js";
import type { Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import { soleOutcome } from "../terms.js";
import { type GrantTerms, grantsInForce, insertGrant, takeUse } from "./grant-table.js";
import { DEFAULT_GRANT_MS, describeGrant, grantFields, valueAt, whyNoGrant } from "./offers.js";

const CODE = "invalid_answer";
const LONGEST_DAYS = 366;
const MOST_USES = 1_000_000;
const MOST_PATHS = 50;
const LONGEST_SHOWN = 1000;

/** A checked grant that is not stored yet. */
export interface GrantDraft {
  id: string;
  by: string;
  lastsMs: number;
  uses: number | null;
  terms: GrantTerms;
}

/** Checks a grant against the content that its answer approves, which is the edit if there is one. */
export function draftGrant(question: StoredQuestion, answer: Answer, given: GrantInput, id: string): GrantDraft {
  const record = toRecord(question);
  const obstacle = whyNoGrant(record);
  if (obstacle) throw invalid(obstacle);
  const { by, outcome, edited } = answer;
  if (outcome === null || meaningOf(question, outcome) !== "approve")
    throw invalid("A grant goes only with an approval.");
  refuseUnknownKeys(given, ["for", "uses", "same", "atMost"], "grant", CODE);
  const lastsMs = parseDuration(given.for ?? DEFAULT_GRANT_MS, "grant.for", CODE);
  if (lastsMs <= 0 || lastsMs > LONGEST_DAYS * DAY_MS) {
    throw invalid(`grant.for must be longer than nothing, and at most ${LONGEST_DAYS} days.`);
  }
  const uses = given.uses ?? undefined;
  if (uses !== undefined && !(Number.isInteger(uses) && uses >= 1 && uses <= MOST_USES)) {
    throw invalid(`grant.uses must be a whole number from 1 to ${MOST_USES}.`);
  }
  const asked = { ...question.asked, content: edited ?? question.asked.content };
  const paths = [...new Set(checkNames(given.same ?? [], "grant.same", CODE))];
  const atMost = given.atMost ?? {};
  checkPaths(asked.content, paths, atMost);

  const content = maskContent(asked.content ?? null, record.sensitive, secretsOf(record, edited));
  const terms = {
    outcome,
    same: Object.fromEntries(paths.map((path) => [path, shortened(valueAt(content, path))])),
    atMost,
    digest: digestOf(asked, paths, atMost),
    description: describeGrant({ kind: record.kind, content }, { for: lastsMs, uses, same: paths, atMost }),
  };
  return { id, by, lastsMs, uses: uses ?? null, terms };
}

/** Grants are loaded many at a time. What must be equal is compared by its digest, so this is only for people to read. */
function shortened(value: unknown): Json {
  const text = startOfText(value, LONGEST_SHOWN + 1);
  return text.length > LONGEST_SHOWN ? `${text.slice(0, LONGEST_SHOWN)}…` : toPlainJson(value);
}

function checkPaths(content: unknown, same: readonly string[], atMost: unknown): void {
  if (!isRecord(atMost)) throw invalid("grant.atMost must give a number for each path, as in { amount: 200 }.");
  const paths = [...same, ...Object.keys(atMost)];
  if (paths.length > MOST_PATHS) throw invalid(`A grant names at most ${MOST_PATHS} paths.`);
  for (const path of paths) {
    if (valueAt(content, path) !== undefined) continue;
    const hint = didYouMean(
      path,
      grantFields(content).map((field) => field.path),
    );
    throw invalid(`The grant names ${JSON.stringify(path.slice(0, 80))}, which is not in the content.${hint}`);
  }
  for (const [path, bound] of Object.entries(atMost)) {
    if (!Number.isFinite(bound)) throw invalid(`grant.atMost.${path} must be a number.`);
    if (!isNumber(valueAt(content, path)))
      throw invalid(`${path} is not a number in the content, so it cannot be bounded.`);
  }
}

/** Stores a grant, in the transaction of the approval that it comes with. */
export function giveGrant(
  tx: Transaction,
  { id, by, lastsMs, uses, terms }: GrantDraft,
  question: StoredQuestion,
  identities: Identities,
  { clock, audit }: Foundation,
): void {
  if (!couldDecideAlone(question, by, identities))
    throw invalid("Only someone who decides a question alone can grant more like it.");
  const now = clock.now();
  insertGrant(tx, {
    id,
    question_id: question.id,
    person: by,
    kind: question.asked.kind ?? "",
    asker: question.owner ?? "",
    terms: JSON.stringify(terms),
    uses,
    used: 0,
    created_at: now,
    expires_at: now + lastsMs,
    revoked_at: null,
    revoked_by: null,
  });
  audit.append(tx, {
    type: "grant.given",
    ...idsOf(question),
    actor: by,
    data: { grant: id, allows: terms.description },
  });
}

/** Spends one use of the oldest grant that covers a question which has just been stored. */
export async function useGrant(
  tx: Transaction,
  question: StoredQuestion,
  { clock }: Foundation,
  directory: Directory,
): Promise<NewDecision | undefined> {
  const { asked } = question;
  if (asked.form) return undefined;
  const now = clock.now();
  const digests = new Map<string, string>();
  let identities: Identities | undefined;
  for (const row of await grantsInForce(tx, asked.kind ?? "", question.owner ?? "", now)) {
    const terms: GrantTerms = JSON.parse(row.terms);
    const outcome = meaningOf(question, terms.outcome) === "approve" ? terms.outcome : soleOutcome(asked, "approve");
    if (outcome === undefined || !covers(terms, asked, digests)) continue;
    identities ??= await directory.identities(tx);
    const by = identities.resolve(row.person);
    if (!couldDecideAlone(question, by, identities) || obstacleTo("beAssigned", question, by, identities)) continue;
    if ((await takeUse(tx, row.id, now)) === 0) continue;
    return { outcome, source: "grant", by, evidence: { grant: row.id, question: row.question_id } };
  }
  return undefined;
}

/** `digests` remembers those of `asked` by the paths that they cover, since hashing large content is slow. */
function covers({ same, atMost, digest }: GrantTerms, asked: Asked, digests: Map<string, string>): boolean {
  const isWithin = ([path, bound]: [string, number]): boolean => {
    const value = valueAt(asked.content, path);
    // A negative refund is a charge, which nobody meant by "up to 200".
    return isNumber(value) && value <= bound && (value >= 0 || bound < 0);
  };
  if (!Object.entries(atMost).every(isWithin)) return false;
  const paths = JSON.stringify([Object.keys(same), Object.keys(atMost)]);
  if (!digests.has(paths)) digests.set(paths, digestOf(asked, Object.keys(same), atMost));
  return digests.get(paths) === digest;
}

/**
 * Without a kind or any content, only the message says what is being approved. `grantScope` is what else the asker says
 * must stay the same, such as the folder of a command.
 */
function digestOf(
  { kind, message, content, attachments, metadata }: Asked,
  same: readonly string[],
  atMost: object,
): string {
  const isExact = same.length + Object.keys(atMost).length === 0;
  const equal = isExact ? [content, attachments] : same.toSorted().map((path) => valueAt(content, path));
  const wording = kind === undefined || content === undefined ? message : null;
  const inOrder = (_: string, value: unknown): unknown =>
    isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return sha256(JSON.stringify(JSON.parse(encodeRecord([wording, equal, metadata?.grantScope ?? null])), inOrder));
}

function isNumber(value: unknown): value is number | bigint {
  return typeof value === "bigint" || Number.isFinite(value);
}

function invalid(message: string): HandraiseError {
  return new HandraiseError(CODE, message, { details: { field: "grant" } });
}
