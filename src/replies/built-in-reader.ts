import { impliedMeaning, type Outcome } from "./outcomes.js";

export interface Reading {
  outcome: string | null;
  by: "exact" | "default" | "rules" | "model" | "none";
  /** One sentence that tells the person how the reply was read, or why it was not. */
  reason: string;
}

export interface ReplyContext {
  outcomes: readonly Outcome[];
  message?: string;
  defaultOutcome?: string;
}

/** Reads a blank reply, an outcome's name or its number. Undefined means that a model or the rules should look. */
export function readExact(text: string, { outcomes, defaultOutcome }: ReplyContext): Reading | undefined {
  const reply = text.trim().toLowerCase();
  if (reply === "") {
    if (defaultOutcome === undefined) return { outcome: null, by: "none", reason: "The reply is blank." };
    return { outcome: defaultOutcome, by: "default", reason: "A blank reply takes the default." };
  }
  const named =
    outcomes.find(({ name }) => name.toLowerCase() === reply) ??
    outcomes.find((_, index) => String(index + 1) === reply);
  return named && { outcome: named.name, by: "exact", reason: `The reply names "${named.name}".` };
}

/** Maps everyday approval, refusal and requests for change onto the outcomes that have those meanings. */
export function readByRules(text: string, { outcomes }: ReplyContext): Reading {
  const means = impliedMeaning(text);
  const [outcome, rival] = outcomes.filter((candidate) => means !== undefined && candidate.means === means);
  if (!outcome || rival) return { outcome: null, by: "none", reason: "The reply does not clearly pick an outcome." };
  return { outcome: outcome.name, by: "rules", reason: `The reply was read as "${outcome.name}".` };
}
