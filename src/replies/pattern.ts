import { BREAK, opensClause } from "./words.js";

/** Word sequences that a pattern's `<name>` stands for in one reading, such as the verb of the question. */
export type Slots = Readonly<Record<string, readonly (readonly string[])[]>>;

/** Every position at which a match can end, given where it starts. */
export type Pattern = (words: readonly string[], start: number, slots: Slots) => readonly number[];

const NOWHERE: readonly number[] = [];

/**
 * Compiles named patterns over words. `a | b` is a choice, `( )` groups, `[ ]` is optional, `_` is any one word,
 * `^` and `$` are the edges of a clause, and `<name>` is another rule or else a slot.
 * Nothing repeats and no rule is recursive, so the cost of a match does not depend on the length of the reply.
 */
export function grammar<Name extends string>(rules: Readonly<Record<Name, string>>): (name: Name) => Pattern {
  const compiled = new Map<string, Pattern>();
  const rule = (name: string): Pattern => {
    let pattern = compiled.get(name);
    if (!pattern) {
      const source = (rules as Readonly<Record<string, string>>)[name];
      pattern = source === undefined ? slot(name) : parseChoice(symbolsOf(source).reverse(), rule);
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

function symbolsOf(source: string): string[] {
  return source.match(/[()[\]|]|[^\s()[\]|]+/g) ?? [];
}

function parseChoice(stack: string[], rule: (name: string) => Pattern): Pattern {
  const singleWords = new Set<string>();
  const others: Pattern[] = [];
  let symbol: string | undefined;
  do {
    const parts: (Pattern | string)[] = [];
    for (symbol = stack.pop(); symbol !== undefined && !"|)]".includes(symbol); symbol = stack.pop()) {
      if (symbol === "(") parts.push(parseChoice(stack, rule));
      else if (symbol === "[") parts.push(optional(parseChoice(stack, rule)));
      else if (symbol.startsWith("<")) parts.push(rule(symbol.slice(1, -1)));
      else parts.push(MARKS.get(symbol) ?? symbol);
    }
    const [first] = parts;
    if (parts.length === 1 && typeof first === "string") singleWords.add(first);
    else others.push(sequence(parts.map((part) => (typeof part === "string" ? oneOf(new Set([part])) : part))));
  } while (symbol === "|");
  return choice(singleWords.size > 0 ? [oneOf(singleWords), ...others] : others);
}

const MARKS = new Map<string, Pattern>([
  ["^", (words, at) => (opensClause(words, at) ? [at] : NOWHERE)],
  ["$", (words, at) => (at === words.length || words[at] === BREAK ? [at] : NOWHERE)],
  ["_", (words, at) => (at < words.length && words[at] !== BREAK ? [at + 1] : NOWHERE)],
]);

function oneOf(accepted: ReadonlySet<string>): Pattern {
  return (words, at) => (accepted.has(words[at] ?? "") ? [at + 1] : NOWHERE);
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

function choice(patterns: readonly Pattern[]): Pattern {
  return (words, at, slots) => {
    let ends = NOWHERE;
    for (const pattern of patterns) ends = union(ends, pattern(words, at, slots));
    return ends;
  };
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
