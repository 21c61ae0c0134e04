import { BREAK, opensClause } from "./words.js";

/** Word sequences that a pattern's `<name>` stands for in one reading, such as the verb of the question. */
export type Slots = Readonly<Record<string, readonly (readonly string[])[]>>;

/** Every position at which a match can end, given where it starts. */
export type Pattern = (words: readonly string[], start: number, slots: Slots) => readonly number[];

/** Patterns by name. */
export type Grammar = (name: string) => Pattern;

/** The words that a rule's word stands for, each with all the forms that it may take. */
export type Spelling = (written: string) => readonly (readonly string[])[];

const NOWHERE: readonly number[] = [];

/**
 * Compiles named patterns over words. `a | b` is a choice, `( )` groups, `[ ]` is optional, `_` is any one word,
 * `stem*` is any word that starts so, `^` and `$` are the edges of a clause, `^^` is the start of the reply,
 * and `<name>` is another rule or else a slot.
 * Nothing repeats and no rule is recursive, so the cost of a match does not depend on the length of the reply.
 */
export function grammar<Name extends string>(
  rules: Readonly<Record<Name, string>>,
  spelling: Spelling = (word) => [[word]],
): (name: Name) => Pattern {
  const compiled = new Map<string, Pattern>();
  const rule = (name: string): Pattern => {
    let pattern = compiled.get(name);
    if (!pattern) {
      const source = (rules as Readonly<Record<string, string>>)[name];
      pattern = source === undefined ? slot(name) : parseChoice(symbolsOf(source).reverse(), rule, spelling);
      compiled.set(name, pattern);
    }
    return pattern;
  };
  return rule;
}

/** Whether the pattern matches anywhere in the words. */
export function occurs(pattern: Pattern, words: readonly string[], slots: Slots = {}): boolean {
  return words.some((_, start) => pattern(words, start, slots).length > 0);
}

export function matchesWhole(pattern: Pattern, words: readonly string[]): boolean {
  return words.length > 0 && pattern(words, 0, {}).includes(words.length);
}

/** The words, with a clause's edge in the place of each that is part of a match. */
export function without(patterns: readonly Pattern[], words: readonly string[]): string[] {
  const rest = [...words];
  for (const pattern of patterns) {
    for (const start of words.keys()) rest.fill(BREAK, start, Math.max(start, ...pattern(words, start, {})));
  }
  return rest;
}

function symbolsOf(source: string): string[] {
  return source.match(/[()[\]|]|[^\s()[\]|]+/g) ?? [];
}

/** A pattern, or the forms of one word. */
type Part = Pattern | readonly string[];

function parseChoice(stack: string[], rule: Grammar, spelling: Spelling): Pattern {
  // Most alternatives start with a word, so only those that start with the word at hand are tried.
  const byFirstWord = new Map<string, Pattern[]>();
  const stems: string[] = [];
  const others: Pattern[] = [];
  let symbol: string | undefined;
  do {
    const parts: Part[] = [];
    for (symbol = stack.pop(); symbol !== undefined && !"|)]".includes(symbol); symbol = stack.pop()) {
      const mark = MARKS.get(symbol);
      if (symbol === "(") parts.push(parseChoice(stack, rule, spelling));
      else if (symbol === "[") parts.push(optional(parseChoice(stack, rule, spelling)));
      else if (symbol.startsWith("<")) parts.push(rule(symbol.slice(1, -1)));
      else if (mark) parts.push(mark);
      else if (!/.\*$/.test(symbol)) parts.push(...spelling(symbol));
      else if (parts.length === 0 && "|)]".includes(stack.at(-1) ?? "|")) stems.push(...stemsOf(symbol, spelling));
      else parts.push(startingWith(stemsOf(symbol, spelling)));
    }
    const [first] = parts;
    if (first === undefined) continue;
    const whole = sequence(parts.map((part) => (typeof part === "function" ? part : oneOf(part))));
    if (typeof first === "function") others.push(whole);
    else for (const form of new Set(first)) byFirstWord.set(form, [...(byFirstWord.get(form) ?? []), whole]);
  } while (symbol === "|");
  if (stems.length > 0) others.push(startingWith(stems));
  return (words, at, slots) => {
    let ends = NOWHERE;
    for (const pattern of byFirstWord.get(words[at] ?? "") ?? []) ends = union(ends, pattern(words, at, slots));
    for (const pattern of others) ends = union(ends, pattern(words, at, slots));
    return ends;
  };
}

function stemsOf(symbol: string, spelling: Spelling): readonly string[] {
  return symbol.endsWith("'*") ? [symbol.slice(0, -1)] : (spelling(symbol.slice(0, -1))[0] ?? []);
}

/** Also after an elided article, as in "l'annuler". */
function startingWith(stems: readonly string[]): Pattern {
  const start = new RegExp(`(?:^|')(?:${stems.join("|")})`);
  return (words, at) => (start.test(words[at] ?? "") ? [at + 1] : NOWHERE);
}

const MARKS = new Map<string, Pattern>([
  ["^", (words, at) => (opensClause(words, at) ? [at] : NOWHERE)],
  ["^^", (_, at) => (at === 0 ? [at] : NOWHERE)],
  ["$", (words, at) => (at === words.length || words[at] === BREAK ? [at] : NOWHERE)],
  ["_", (words, at) => (at < words.length && words[at] !== BREAK ? [at + 1] : NOWHERE)],
]);

function oneOf(forms: readonly string[]): Pattern {
  return (words, at) => (forms.includes(words[at] ?? "") ? [at + 1] : NOWHERE);
}

function slot(name: string): Pattern {
  return (words, at, slots) =>
    (slots[name] ?? [])
      .filter((phrase) => phrase.every((word, offset) => words[at + offset] === word))
      .map((phrase) => at + phrase.length);
}

function optional(pattern: Pattern): Pattern {
  return (words, at, slots) => union([at], pattern(words, at, slots));
}

function sequence(patterns: readonly Pattern[]): Pattern {
  return (words, at, slots) => {
    let starts: readonly number[] = [at];
    for (const pattern of patterns) {
      let ends = NOWHERE;
      for (const start of starts) ends = union(ends, pattern(words, start, slots));
      if (ends.length === 0) return NOWHERE;
      starts = ends;
    }
    return starts;
  };
}

function union(a: readonly number[], b: readonly number[]): readonly number[] {
  if (b.length === 0) return a;
  return a.length === 0 ? b : [...a, ...b.filter((end) => !a.includes(end))];
}
