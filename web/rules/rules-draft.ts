import { isSeq, parseDocument, stringify } from "yaml";
import type { NamedRule } from "../../src/rules/schema.js";
import type { RuleSet } from "../../src/rules/types.js";
import { uniqueNameOf, useMe } from "../base/session.js";
import { remember, useRecalled } from "../base/storage.js";

/** A change to the rules that has not been adopted. */
export interface RulesDraft {
  text: string;
  /** The version that was in force when it was begun. */
  from: number;
}

export interface RulesDrafting {
  inForce: RuleSet;
  draft: RulesDraft | undefined;
  /** The draft, or else the rules in force. */
  text: string;
  write(text: string): void;
  /** Lets the draft replace a version that someone adopted after it was begun. */
  rebase(): void;
  discard(): void;
}

export function toYaml(value: unknown): string {
  return stringify(value, { lineWidth: 0 });
}

export function textOf({ text, rules }: RuleSet): string {
  return text?.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n") ?? toYaml({ rules });
}

export function useRulesDraft(inForce: RuleSet): RulesDrafting {
  const key = `rules:${uniqueNameOf(useMe())}`;
  const draft = useRecalled<RulesDraft>(key);
  const save = (next: RulesDraft | undefined): void => remember(key, next);
  const current = textOf(inForce);
  return {
    inForce,
    draft,
    text: draft?.text ?? current,
    write: (text) => save(text === current ? undefined : { text, from: draft?.from ?? inForce.version }),
    rebase: () => save(draft && { ...draft, from: inForce.version }),
    discard: () => save(undefined),
  };
}

/** Puts a rule first, since the first match wins, and keeps the file's comments. */
export function withRule(text: string, rule: NamedRule): string {
  const file = parseDocument(text);
  const list = isSeq(file.contents) ? file.contents : file.get("rules");
  if (file.errors.length > 0 || !isSeq(list)) throw new Error("Your draft is not a list of rules. Correct it first.");
  list.flow = false;
  list.items.unshift(file.createNode(rule));
  return file.toString({ lineWidth: 0 });
}
