import type { ErrorObject, FuncKeywordDefinition, Options } from "ajv";
import { javaScriptMatcher, withinTimeLimit } from "./patterns.js";
import { canonicalJson } from "./values.js";

/** The keywords whose cost the size of a value does not bound. */
const UNBOUNDED = /"(?:pattern|patternProperties|format|\$ref|\$dynamicRef)":/;

const TOO_SLOW: ErrorObject = {
  keyword: "time",
  instancePath: "",
  schemaPath: "#",
  params: {},
  message: "took too long to check. Shorten it, or simplify the schema's patterns",
};

/** Ajv tells patterns apart by their text. `code` is only for validators that are written to a file. */
const regExp: NonNullable<Options["code"]>["regExp"] = Object.assign(
  (source: string) => ({ ...javaScriptMatcher(source), toString: (): string => source }),
  { code: "" },
);

/** Ajv's own divides in binary, where 19.99 is no multiple of 0.01. */
const multipleOf: FuncKeywordDefinition = {
  keyword: "multipleOf",
  type: "number",
  schemaType: "number",
  validate: function check(step: number, value: number): boolean {
    const error = { keyword: "multipleOf", params: { multipleOf: step }, message: `must be multiple of ${step}` };
    Object.assign(check, { errors: [error] });
    if (Number.isSafeInteger(value / step)) return true;
    const [one, other] = [decimalOf(value), decimalOf(step)];
    const scaled = ({ digits, exponent }: typeof one): bigint =>
      digits * 10n ** BigInt(exponent - Math.min(one.exponent, other.exponent));
    return scaled(one) % scaled(other) === 0n;
  },
};

function decimalOf(value: number): { digits: bigint; exponent: number } {
  const [mantissa = "", exponent] = value.toExponential().split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  return { digits: BigInt(whole + fraction), exponent: Number(exponent) - fraction.length };
}

/** Ajv's own compares every pair. */
const uniqueItems: FuncKeywordDefinition = {
  keyword: "uniqueItems",
  type: "array",
  schemaType: "boolean",
  validate: function check(isRequired: boolean, items: unknown[]): boolean {
    const seen = new Map<string, number>();
    for (const [index, item] of isRequired ? items.entries() : []) {
      const text = canonicalJson(item);
      if (seen.has(text)) {
        const message = `must NOT have duplicate items (items ## ${seen.get(text)} and ${index} are identical)`;
        Object.assign(check, { errors: [{ keyword: "uniqueItems", params: {}, message }] });
        return false;
      }
      seen.set(text, index);
    }
    return true;
  },
};

/** Gives a function that lists a value's errors. */
export async function compileSchema({
  $schema,
  ...schema
}: Record<string, unknown>): Promise<(value: unknown) => ErrorObject[]> {
  const older = typeof $schema === "string" && /draft-0\d/.test($schema);
  const Compiler = older ? (await import("ajv")).Ajv : (await import("ajv/dist/2020.js")).Ajv2020;
  // Most schemas check only a few values, and optimising the code takes longer than that saves.
  const code = { regExp, optimize: false };
  const ajv = new Compiler({ allErrors: true, strict: false, strictNumbers: true, logger: false, code });
  (await import("ajv-formats")).default.default(ajv);
  for (const own of [multipleOf, uniqueItems]) ajv.removeKeyword(own.keyword as string).addKeyword(own);
  // An asynchronous validator returns a promise, which would read as "valid".
  const validate = ajv.compile({ ...schema, $async: false });
  const errorsIn = (value: unknown): ErrorObject[] => (validate(value) ? [] : (validate.errors ?? []));
  if (!UNBOUNDED.test(JSON.stringify(schema))) return errorsIn;
  return (value) =>
    withinTimeLimit(
      () => errorsIn(value),
      () => [TOO_SLOW],
    );
}
