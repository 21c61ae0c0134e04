import { isDeepStrictEqual } from "node:util";
import { HandraiseError } from "../base/errors.js";
import { isRecord } from "../base/options.js";
import { validatorFor } from "../base/schemas.js";
import { didYouMean } from "../base/suggest.js";
import { mapFields, toPlainJson } from "../base/values.js";
import { MASK } from "./masks.js";
import { type StoredQuestion, toMaskedRecord } from "./stored-question.js";

export const EMPTY_EDIT = "An edit cannot replace the whole content with null.";

/** The content as the step will get it after this edit, or null when the edit changes nothing. */
export async function checkEdit(question: StoredQuestion, edited: unknown): Promise<unknown> {
  const { content, edit = true, quorum } = question.asked;
  const hasSchema = typeof edit === "object";
  if (edited === null) {
    // Null stands for "no edit", in an answer and in a decision. Where it could be meant as one, it must not pass as that.
    const couldBeMeant = hasSchema && content != null && (await validatorFor(edit))(null, "edited").length === 0;
    if (couldBeMeant) throw refused(`${EMPTY_EDIT} To leave the content as it is, leave edited out.`);
    return null;
  }
  const result = new Restorer(!hasSchema).restore(edited, content, toMaskedRecord(question).content, "edited");
  if (isDeepStrictEqual(result, content)) return null;
  if (edit === false)
    throw refused("This question's content cannot be edited. Choose an outcome, and comment instead.");
  if (quorum && quorum.approvals > 1) {
    throw refused("An edit cannot be approved by several people who have not seen it. Ask for changes instead.");
  }
  if (!hasSchema) return result;
  const { problems, byField } = (await validatorFor(edit)).inDetail(toPlainJson(result), "edited");
  if (problems.length > 0) {
    const details = { field: "edited", problems: byField };
    throw new HandraiseError("invalid_answer", `The edit is not valid: ${problems.join("; ")}.`, { details });
  }
  return result;
}

/** An edit is made on what was shown, so this puts back what showing took out: masked values, dates, bigints, maps. */
class Restorer {
  constructor(private readonly keepsTypes: boolean) {}

  restore(edited: unknown, original: unknown, shown: unknown, path: string): unknown {
    if (isDeepStrictEqual(toPlainJson(edited), toPlainJson(shown)) && original !== undefined) return original;
    if (typeof edited === "string" && edited.includes(MASK)) {
      throw refused(`${path} was changed but still holds a mask. Reveal it first, or leave it as it was.`);
    }
    const value = this.revive(edited, original, shown, path);
    if (this.keepsTypes && original != null && typeOf(value) !== typeOf(original)) {
      throw refused(`${path} must stay ${typeOf(original)}, and the edit makes it ${typeOf(value)}.`);
    }
    return value;
  }

  private revive(edited: unknown, original: unknown, shown: unknown, path: string): unknown {
    if (original instanceof Date && typeof edited === "string" && /^\d{4}-\d\d-\d\d/.test(edited)) {
      return Number.isNaN(Date.parse(edited)) ? edited : exactDate(edited, path);
    }
    const isWhole = typeof edited === "string" ? /^-?\d+$/.test(edited) : Number.isSafeInteger(edited);
    if (typeof original === "bigint" && isWhole) return BigInt(String(edited));
    if (Array.isArray(edited)) {
      const items = this.list(edited, itemsOf(original), itemsOf(shown), path);
      return original instanceof Set ? new Set(items) : items;
    }
    if (!isRecord(edited)) return edited;
    const fields = this.record(edited, fieldsOf(original), fieldsOf(shown), path);
    return original instanceof Map ? new Map(Object.entries(fields)) : fields;
  }

  private list(edited: unknown[], originals: unknown[], shown: unknown[], path: string): unknown[] {
    const plain = (item: unknown): string => JSON.stringify(toPlainJson(item));
    const [before, after] = [shown.map(plain), edited.map(plain)];
    const placesBefore = new Map<string, number[]>();
    for (const [index, text] of before.entries()) {
      if (!placesBefore.get(text)?.push(index)) placesBefore.set(text, [index]);
    }
    const changed = after.filter((text, index) => text !== before[index]).length;
    const sameLength = edited.length === originals.length;
    const sameShape = new Set(originals.map(typeOf)).size === 1;
    return edited.map((item, index) => {
      const text = after[index] ?? "";
      const places = placesBefore.get(text) ?? [];
      if (sameLength && text === before[index]) return originals[index];
      if (places.length === 1) return originals[places[0] ?? index];
      // Where items may have moved, a mask's position no longer says whose value it hides.
      if (text.includes(MASK) && !(sameLength && changed === 1)) {
        throw refused(
          `${path}.${index} holds a mask that could belong to another item. Reveal the content, then edit it.`,
        );
      }
      const like = sameLength ? index : sameShape ? 0 : -1;
      return this.restore(item, originals[like], shown[like], `${path}.${index}`);
    });
  }

  private record(
    edited: Record<string, unknown>,
    originals: Record<string, unknown>,
    shown: Record<string, unknown>,
    path: string,
  ): Record<string, unknown> {
    const dropped = Object.keys(originals).filter((key) => !Object.hasOwn(edited, key));
    return mapFields(edited, (value, key) => {
      if (Object.hasOwn(originals, key)) return this.restore(value, originals[key], shown[key], `${path}.${key}`);
      const hint = this.keepsTypes ? didYouMean(key, dropped.slice(0, 100)) : "";
      if (hint) throw refused(`${path}.${key} is not a field of the content.${hint}`);
      return this.restore(value, undefined, undefined, `${path}.${key}`);
    });
  }
}

/** `Date` would read 30 February as 2 March, and a time without a zone in the zone of whichever process takes it. */
function exactDate(text: string, path: string): Date {
  const day = text.slice(0, 10);
  if (new Date(day).toJSON()?.slice(0, 10) !== day) throw refused(`${path} names a day that does not exist.`);
  if (text !== day && !/:\d\d(\.\d+)? ?(Z|UTC|GMT|[+-]\d\d:?\d\d)$/i.test(text)) {
    throw refused(`${path} needs a time zone, as in ${day}T09:00:00Z.`);
  }
  return new Date(text);
}

function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) || value instanceof Set ? [...value] : [];
}

function fieldsOf(value: unknown): Record<string, unknown> {
  if (value instanceof Map) return Object.fromEntries(value);
  return isRecord(value) ? value : {};
}

function typeOf(value: unknown): string {
  if (value === null || value === undefined) return "empty";
  if (typeof value === "string") return "text";
  if (typeof value !== "object") return `a ${typeof value}`;
  if (Array.isArray(value)) return "a list";
  return isRecord(value) ? "an object" : `a ${value.constructor.name}`;
}

function refused(message: string): HandraiseError {
  return new HandraiseError("invalid_answer", message, { details: { field: "edited" } });
}
