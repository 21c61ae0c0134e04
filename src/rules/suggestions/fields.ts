import { isMapping } from "../../base/options.js";
import { MASK } from "../../questions/masks.js";
import { wordsOf } from "../grants/offers.js";

export type Value = number | string | boolean;

/** The plain values of one question, by a path such as `content.order.total`. */
export type Values = ReadonlyMap<string, Value>;

/** A path that a suggested rule may test. */
export interface Field {
  readonly path: string;
  readonly type: "number" | "category";
}

const DEEPEST = 3;
const MOST_VALUES = 60;
const LONGEST_CATEGORY = 60;
const MOST_CATEGORIES = 30;
const PLAIN_KEY = /^(?!(?:in|as|true|false|null)$)[A-Za-z_]\w{0,99}$/;
const IDENTIFIER_NAME =
  /\b(ids?|uuid|guid|key|token|hash|sha|number|num|no|nr|ref|reference|sku|serial|e?mail|phone|iban|zip|postcode|customer|client|user|username|account|payee|recipient|vendor|supplier|order|invoice|ticket|(?<!(tool|category|type|plan) )name|timestamp|date|at)$/;
/** An address, or a text with a serial number in it, such as `c17` or `INV-2030-004`. */
const IDENTIFIER_VALUE = /@|^[a-z]{0,4}[-_#]?\d+$|\d{3}|[0-9a-f]{12}/i;

export function valuesOf(masked: { content: unknown; metadata: unknown }): Values {
  const values = new Map<string, Value>();
  const visit = (value: unknown, path: string, depth: number): void => {
    if (isMapping(value) && depth < DEEPEST) {
      for (const key of Object.keys(value).slice(0, MOST_VALUES)) {
        if (PLAIN_KEY.test(key) && values.size < MOST_VALUES) visit(value[key], `${path}.${key}`, depth + 1);
      }
    } else if (typeof value === "boolean" || Number.isFinite(value)) values.set(path, value as Value);
    else if (typeof value === "string" && value.length <= LONGEST_CATEGORY && !value.includes(MASK))
      values.set(path, value);
  };
  visit(masked.content, "content", 0);
  visit(masked.metadata, "metadata", 0);
  return values;
}

/** The paths that describe a question, as opposed to those that say which one it is or whom it is about. */
export function fieldsOf(history: readonly Values[]): Field[] {
  const paths = new Set(history.flatMap((values) => [...values.keys()]).filter(isDescriptive));
  return [...paths].slice(0, MOST_VALUES).flatMap((path): Field[] => {
    const found = history.flatMap((values) => values.get(path) ?? []);
    const numbers = found.filter((value) => typeof value === "number");
    if (numbers.length * 2 > found.length) return isCounter(numbers) ? [] : [{ path, type: "number" }];
    const distinct = [...new Set(found)];
    const identifiers = distinct.filter((value) => IDENTIFIER_VALUE.test(String(value)));
    const isCategory = distinct.length <= MOST_CATEGORIES && identifiers.length * 2 < distinct.length;
    return isCategory ? [{ path, type: "category" }] : [];
  });
}

function isDescriptive(path: string): boolean {
  return !IDENTIFIER_NAME.test(wordsOf(path));
}

/** Serial numbers and times rise from one question to the next. */
function isCounter(numbers: readonly number[]): boolean {
  return numbers.filter((value, index) => value > (numbers[index - 1] ?? value)).length > 0.8 * numbers.length;
}
