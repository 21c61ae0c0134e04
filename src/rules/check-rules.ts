import { messageOf } from "../base/errors.js";
import { isRecord } from "../base/options.js";
import { toPlainJson } from "../base/values.js";
import type { Document, Path } from "../documents/document.js";
import { Problems } from "../documents/problems.js";
import { MOST_RULES, type NamedRule, RULE_FIELDS, TERMS } from "./schema.js";

const CODE = "invalid_input";
const KEYS = Object.keys(RULE_FIELDS);

type Report = (key: string, message: string) => void;

/** Gives the rules as they are stored, or throws every problem at once, each with its line. */
export async function checkRules(given: unknown, file = "rules"): Promise<NamedRule[]> {
  const document: Document =
    typeof given === "string"
      ? (await import("../documents/parse.js")).parseDocument(given.replace(/^\ufeff/, ""), file, { code: CODE })
      : { file, value: given, spellings: {}, positionOf: () => undefined };
  const problems = new Problems();
  const { value } = document;
  const root: Path = isRecord(value) ? ["rules"] : [];
  const items = isRecord(value) ? value.rules : value;
  for (const key of isRecord(value) ? Object.keys(value) : []) {
    if (key !== "rules" && key !== "$schema") problems.unknownKey(document, [key], ["rules"]);
  }
  if (!Array.isArray(items) || items.length > MOST_RULES) {
    // An empty file is more often an accident than a wish to drop every refusal.
    problems.add(
      document,
      root,
      `Give a list of at most ${MOST_RULES} rules under "rules". For none, write "rules: []".`,
    );
    throw problems.toError(CODE);
  }

  const rules: NamedRule[] = [];
  const names = new Set<unknown>();
  for (const [index, item] of items.entries()) {
    const path = [...root, index];
    const report: Report = (key, message) => problems.add(document, [...path, key], message);
    if (!isRecord(item)) {
      problems.add(document, path, "A rule is a mapping, with a name and an action.");
      continue;
    }
    for (const key of Object.keys(item)) if (!KEYS.includes(key)) problems.unknownKey(document, [...path, key], KEYS);
    const rule = { name: "", ...item } as NamedRule;
    rule.name = item.name === undefined ? `rule ${index + 1}` : rule.name;
    if (typeof item.when === "boolean") rule.when = String(item.when);
    if (names.has(rule.name))
      report("name", "Another rule has this name. Decisions name their rule, so each needs its own.");
    names.add(rule.name);
    if (hasValidFields(rule, report)) await checkMeaning(rule, report);
    rules.push(rule);
  }
  problems.throwIfAny(CODE);
  return toPlainJson(rules) as unknown as NamedRule[];
}

function hasValidFields(rule: NamedRule, report: Report): boolean {
  let isValid = true;
  for (const [key, field] of Object.entries(RULE_FIELDS)) {
    const value: unknown = rule[key as keyof NamedRule];
    try {
      // Read as absent, a `when:` that was left blank would make the rule match everything.
      if (value === null) throw new Error(`${key} is empty. Give it a value, or remove it.`);
      if (value !== undefined || field.required) field.check(value, key);
    } catch (error) {
      report(key, messageOf(error));
      isValid = false;
    }
  }
  return isValid;
}

async function checkMeaning(rule: NamedRule, report: Report): Promise<void> {
  const { action, audit, when, command } = rule;
  if (audit !== undefined && action !== "allow") report("audit", "Only an allow rule is audited.");
  if (action !== "ask" && audit === undefined) {
    for (const key of Object.keys(TERMS).filter((term) => rule[term as keyof NamedRule] !== undefined)) {
      report(key, `This rule asks nobody, so ${key} would do nothing. Remove it, or make the action ask.`);
    }
  }
  if (rule.onExpiry !== undefined && rule.deadline === undefined) report("onExpiry", "onExpiry needs a deadline.");
  if (when !== undefined) {
    const { compileWhen } = await import("./condition.js");
    try {
      compileWhen(when);
    } catch (error) {
      report("when", messageOf(error));
    }
  }
  for (const words of [command ?? []].flat()) {
    const { commands, flaw } = (await import("./shell/read-line.js")).readLine(words);
    const [first, ...rest] = commands;
    // A wrapper alone, such as `sh`, hides what it runs, and is a fair thing to name.
    const isOne = first !== undefined && rest.every(({ within }) => within) && (!flaw || flaw.includes("its input"));
    if (isOne && first.words.every(({ isLiteral }) => isLiteral)) continue;
    report(
      "command",
      `"${words}" is not the leading words of one command. Write plain words such as "git status", with no *, | or $.`,
    );
  }
}
