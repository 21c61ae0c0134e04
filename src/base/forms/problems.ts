import type { ErrorObject } from "ajv";

/** What is wrong with one field, in words for the person who filled it in. It reads on from the field's name. */
export interface FieldProblem {
  path: string[];
  message: string;
}

const MOST_PROBLEMS = 50;
const TYPES: Record<string, string> = {
  string: "text",
  number: "a number",
  integer: "a whole number",
  boolean: "yes or no",
  array: "a list",
  object: "a set of fields",
};
const FORMATS: Record<string, string> = {
  date: "a date, such as 2030-01-31",
  time: "a time, such as 09:30",
  "date-time": "a date and time, such as 2030-01-31 09:30",
  duration: "a duration, such as P3D or PT2H",
  email: "an email address",
  uri: "a web address, such as https://example.com",
  uuid: "a UUID",
};
const OTHERWISE = "is not in the form that is asked for";

/** At most one problem for each field. A validator also reports every alternative that the person did not mean. */
export function fieldProblemsOf(errors: readonly ErrorObject[]): FieldProblem[] {
  const isUnion = ({ keyword }: ErrorObject): boolean => keyword === "anyOf" || keyword === "oneOf";
  const unions = new Set(errors.filter(isUnion).map(({ instancePath }) => instancePath));
  const otherVariants = errors
    .filter(({ keyword, instancePath }) => keyword === "const" && unions.has(instancePath.replace(/\/[^/]*$/, "")))
    .map(({ schemaPath }) => schemaPath.replace(/properties\/[^/]*\/const$/, ""));
  const meant = errors
    .filter(({ schemaPath }) => !otherVariants.some((variant) => schemaPath.startsWith(variant)))
    .slice(0, MOST_PROBLEMS * 4);
  const rank = (error: ErrorObject): number => {
    if (isUnion(error) || error.params.type === "null") return 3;
    return error.keyword === "type" ? 2 : error.keyword === "pattern" ? 1 : 0;
  };
  const problems = new Map<string, FieldProblem>();
  for (const error of meant.toSorted((a, b) => rank(a) - rank(b))) {
    const { missingProperty, additionalProperty } = error.params;
    const steps = error.instancePath.split("/").slice(1);
    const path = steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
    if (missingProperty ?? additionalProperty) path.push(missingProperty ?? additionalProperty);
    const isExplained = [...problems.values()].some((known) => path.every((step, at) => known.path[at] === step));
    const key = JSON.stringify(path);
    if (!problems.has(key) && !(isExplained && rank(error) >= 2)) problems.set(key, { path, message: wordsFor(error) });
  }
  return [...problems.values()].slice(0, MOST_PROBLEMS);
}

function wordsFor({ keyword, params }: ErrorObject): string {
  const { limit } = params;
  const many = (noun: string): string => `${limit} ${noun}${limit === 1 ? "" : "s"}`;
  const words: Record<string, string | undefined> = {
    required: "is required",
    additionalProperties: "is not a field of this form",
    type: `must be ${TYPES[[params.type].flat()[0]] ?? "left empty"}`,
    format: FORMATS[params.format] && `must be ${FORMATS[params.format]}`,
    enum: "must be one of the options",
    const: "must be one of the options",
    minimum: `must be at least ${limit}`,
    maximum: `must be at most ${limit}`,
    exclusiveMinimum: `must be more than ${limit}`,
    exclusiveMaximum: `must be less than ${limit}`,
    multipleOf: `must be a multiple of ${params.multipleOf}`,
    minLength: `needs at least ${many("character")}`,
    maxLength: `can have at most ${many("character")}`,
    minItems: `needs at least ${many("item")}`,
    maxItems: `can have at most ${many("item")}`,
    uniqueItems: "has the same item twice",
  };
  return words[keyword] ?? OTHERWISE;
}
