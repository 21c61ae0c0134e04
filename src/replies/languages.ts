import { approval } from "./english/approval.js";
import { objection } from "./english/objection.js";
import { asking } from "./english/question.js";
import { type Grammar, grammar, matchesWhole, type Spelling } from "./pattern.js";
import { COMMON_RULES, LANGUAGE_RULES } from "./rules.embedded.js";
import { wordsOf } from "./words.js";

/** The rules of one language, by name. One that it lacks matches nothing. */
export interface Language {
  approval: Grammar;
  objection: Grammar;
  asking: Grammar;
}

/** A language that is read from a folder of rule files. docs/reference/languages.md lists the rules. */
export interface FolderLanguage extends Language {
  name: string;
  rule: Grammar;
  /** Finds a letter of its script, where that is not Latin. */
  script: RegExp | undefined;
}

export const ENGLISH: Language = { approval, objection, asking } as Language;

let loaded: readonly FolderLanguage[] | undefined;

/** Every language but English that these words could be in. Each rule is compiled on first use. */
export function otherLanguages(words: readonly string[]): FolderLanguage[] {
  loaded ??= [...readLanguages()].map(([name, rules]) => compile(name, rules));
  return loaded.filter(({ script }) => words.some((word) => (script ?? /^\P{Script=Han}/u).test(word)));
}

export function languagesFor(words: readonly string[]): Language[] {
  return [ENGLISH, ...otherLanguages(words)];
}

/** Whether the words are, from first to last, what some language other than English has under this rule. */
export function isInOtherLanguage(rule: string, words: readonly string[]): boolean {
  return otherLanguages(words).some((language) => matchesWhole(language.rule(rule), words));
}

/** The source of each rule, for each language. */
export function readLanguages(): Map<string, Record<string, string>> {
  return new Map(Object.entries(LANGUAGE_RULES).map(([name, text]) => [name, parseRules(`${COMMON_RULES}\n${text}`)]));
}

/** `name = pattern` or `name: a list of words`, with indented lines to go on. A second statement adds to the first. */
function parseRules(text: string): Record<string, string> {
  const rules: Record<string, string> = {};
  for (const [, name = "", sign, body = ""] of text.matchAll(/^(\w+)( =|:)(.*(?:\r?\n .*)*)/gm)) {
    const source = sign === ":" ? body.trim().replace(/\s+/g, " | ") : body.trim();
    rules[name] = name in rules ? `${rules[name]} | ${source}` : source;
  }
  return rules;
}

function compile(name: string, rules: Record<string, string>): FolderLanguage {
  const listed = (rule: string): string[] => rules[rule]?.split(" | ") ?? [];
  const variants = new Map(listed("variants").map((row) => [row.charAt(0), [...row]]));
  const scripts = listed("script").map((script) => `\\p{Script=${script}}`);
  const spelling: Spelling = (written) => {
    if (!/\p{L}/u.test(written)) return [[written]];
    if (written.startsWith("=")) return [[written.slice(1)]];
    return wordsOf(written).map((word) => variants.get(word) ?? typedFormsOf(word));
  };
  const rule = grammar(rules, spelling);
  const script = scripts.length > 0 ? new RegExp(scripts.join("|"), "u") : undefined;
  return { name, rule, script, approval: rule, objection: rule, asking: rule };
}

/** People leave out accents and apostrophes. They do not add them: "autorizó" is not "autorizo". */
function typedFormsOf(word: string): string[] {
  if (!/^\p{Script=Latin}/u.test(word) || /^[a-z]+$/.test(word)) return [word];
  const plain = (text: string): string => text.normalize("NFD").replace(/\p{M}/gu, "").replaceAll("ß", "ss");
  const forms = [word, word.replaceAll("ß", "ss"), plain(word), plain(word.replace(/[äöü]/g, "$&e"))];
  return [...forms, ...forms.map((form) => form.replace(/(?<=.)'(?=.)/, ""))];
}
