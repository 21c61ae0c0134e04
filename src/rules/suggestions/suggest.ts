import { setImmediate } from "node:timers/promises";
import type { Directory } from "../../questions/directory.js";
import { meaningOf } from "../../questions/quorum.js";
import { toMaskedRecord } from "../../questions/stored-question.js";
import type { Reader } from "../../store/contract.js";
import { pastQuestions, wasDecidedByPeople } from "../history.js";
import { judge } from "../judge.js";
import { RuleBook } from "../rule-book.js";
import { whyNotAllowed } from "../terms.js";
import type { RuleSet, RuleSuggestion } from "../types.js";
import { type Values, valuesOf } from "./fields.js";
import { propose, toWhen } from "./propose.js";

/** What people decided, as the action of the rule that would have done the same. An edit or a revision is neither. */
interface Precedent {
  readonly values: Values;
  readonly action: "allow" | "refuse" | undefined;
}

const NEWEST_OF_A_KIND = 2000;

/** Rules that people have in effect been following, and that the rules in force do not yet decide. */
export async function suggest(
  inForce: RuleSet,
  onlyKind: string | undefined,
  reader: Reader,
  directory: Directory,
): Promise<RuleSuggestion[]> {
  const names = new Set(inForce.rules.map(({ name }) => name));
  const suggestions: RuleSuggestion[] = [];
  for (const [kind, precedents] of await precedentsByKind(inForce, onlyKind, reader, directory)) {
    const history = precedents.map(({ values }) => values);
    for (const action of ["allow", "refuse"] as const) {
      const examples = precedents.map((past) => ({ values: past.values, agrees: past.action === action }));
      for (const { condition, ...evidence } of propose(examples)) {
        const name = takeName(`${action} ${kind.slice(0, 100)}`, names);
        const when = condition.length > 0 && { when: toWhen(condition, history) };
        suggestions.push({ rule: { name, kind, ...when, action }, ...evidence });
        await setImmediate();
      }
      await setImmediate();
    }
  }
  return suggestions.sort((a, b) => b.covers - a.covers);
}

async function precedentsByKind(
  { version, rules }: RuleSet,
  onlyKind: string | undefined,
  reader: Reader,
  directory: Directory,
): Promise<Map<string, Precedent[]>> {
  const book = new RuleBook(version, rules);
  const identities = await directory.identities(reader);
  const circumstances = { directory, identities, isPaused: false, isSampled: () => false };
  const byKind = new Map<string, Precedent[]>();
  for await (const past of pastQuestions(reader, onlyKind)) {
    const { kind } = past.asked;
    // In a rule, a kind with `*` in it would match other kinds too.
    if (kind === undefined || kind.includes("*") || !wasDecidedByPeople(past) || whyNotAllowed(past.asked)) continue;
    if ((await judge(book, past, circumstances)).decision) continue;
    const record = toMaskedRecord(past);
    const meaning = meaningOf(past, record.decision?.outcome ?? null);
    const isApproved = meaning === "approve" && record.decision?.edited === null;
    const precedents = byKind.get(kind) ?? [];
    precedents.push({
      values: valuesOf(record),
      action: isApproved ? "allow" : meaning === "reject" ? "refuse" : undefined,
    });
    if (precedents.length > NEWEST_OF_A_KIND) precedents.shift();
    byKind.set(kind, precedents);
  }
  return byKind;
}

function takeName(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted} (${number})`;
  taken.add(name);
  return name;
}
