import { hasApprovingClause, isCourtesy } from "./approves.js";
import { says } from "./objections.js";
import type { Outcome } from "./outcomes.js";
import { BREAK, tidy, UNSPACED, wordsOf } from "./words.js";

/** The words of a name as a person would type them: `needsRevision` and `needs_revision` give "needs revision". */
export function labelOf(name: string): string[] {
  return wordsOf(tidy(name.replace(/(?<=\p{Ll})(?=\p{Lu})|_/gu, " ")));
}

/** The outcome whose name, label or description is the whole reply, thanks aside. */
export function namedOutcome(reply: string, outcomes: readonly Outcome[]): Outcome | undefined {
  const bare = reply.replace(/^`(.*)`$/, "$1").toLowerCase();
  const verbatim = only(outcomes.filter(({ name }) => tidy(name).toLowerCase() === bare));
  if (verbatim) return verbatim;
  // Punctuation is part of a number: "-5" and ".5" are not "5".
  if (/^[^\p{L}]*\d/u.test(bare) && !/\p{L}/u.test(bare)) {
    return only(outcomes.filter(({ name }) => `${name}.` === bare));
  }
  const words = wordsOf(bare.replace(/(?<=[\p{L}\p{N}])_(?=[\p{L}\p{N}])/gu, " "));
  const isSaid = (label: readonly string[]): boolean => {
    if (label.length === 0 || !label.every((word, at) => words[at] === word)) return false;
    const rest = words.slice(label.length);
    // Without spaces, the next character may be the rest of a word, or make a request of the name.
    return rest.length === 0 || ((rest[0] === BREAK || !UNSPACED.test(rest[0] ?? "")) && isCourtesy(rest));
  };
  return (
    only(outcomes.filter(({ name }) => isSaid(labelOf(name)))) ??
    only(outcomes.filter(({ description }) => description !== undefined && isSaid(wordsOf(tidy(description)))))
  );
}

/** The outcome at the position that the reply gives, unless that number could be part of a name. */
export function numberedOutcome(reply: string, outcomes: readonly Outcome[]): Outcome | undefined {
  const digits = /^(?:option |choice |number |#|\(|\[)?([1-9]\d{0,3})[.)\]]?$/i.exec(reply)?.[1];
  const outcome = digits === undefined ? undefined : outcomes[Number(digits) - 1];
  if (!outcome) return undefined;
  const confusable = outcomes.some(
    ({ name }) =>
      /^[+-]?[\d.,]+$/.test(name) || (name !== outcome.name && name.match(/\d+/g)?.some((n) => n === digits)),
  );
  return confusable ? undefined : outcome;
}

/**
 * The outcome of "revise: shorter please". Only a refusal or a request for changes may carry a comment that is not
 * understood: after any other label, the comment could be a condition.
 */
export function commentedOutcome(reply: string, outcomes: readonly Outcome[]): Outcome | undefined {
  const separator = /:|\n| [-–] |—/.exec(reply);
  if (!separator) return undefined;
  const outcome = namedOutcome(reply.slice(0, separator.index).trim(), outcomes);
  if (outcome?.means !== "reject" && outcome?.means !== "revise") return undefined;
  const comment = wordsOf(reply.slice(separator.index + separator[0].length));
  const conditional = ["if", "unless", "only", "maybe"].includes(comment[0] ?? "");
  // "Changes: none" and "No - go ahead" are not what their first word says.
  const empty =
    ["none", "nothing", "no", "n"].includes(comment[0] ?? "") && [undefined, BREAK, "/", "needed"].includes(comment[1]);
  const contradicted = hasApprovingClause(comment, {}) && !says("contrast", comment);
  return conditional || empty || contradicted ? undefined : outcome;
}

function only<Item>(items: readonly Item[]): Item | undefined {
  return items.length === 1 ? items[0] : undefined;
}
