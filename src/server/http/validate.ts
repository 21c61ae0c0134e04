import type { z } from "zod";
import { type ErrorCode, HandraiseError } from "../../base/errors.js";
import type { Limits } from "../../base/limits.js";
import { refuseUnknownKeys } from "../../base/options.js";
import { checkFieldSizes } from "./field-sizes.js";

const MOST_REPORTED = 3;

/** A field that is null counts as absent, unless null means something for it. */
export function validate(schema: z.ZodObject, given: unknown, what: string, code: ErrorCode, limits: Limits): unknown {
  refuseUnknownKeys(given, Object.keys(schema.shape), what, code);
  checkFieldSizes(schema, given, code, limits);
  const present = Object.entries(given as object).filter(
    ([name, value]) => value !== null || schema.shape[name].safeParse(null).success,
  );
  const result = schema.safeParse(Object.fromEntries(present), { reportInput: true });
  if (result.success) return result.data;
  const { issues } = result.error;
  const problems = issues.slice(0, MOST_REPORTED).map((issue) => {
    const path = issue.path.join(".");
    if (issue.input === undefined) return `${path} is missing`;
    const isUnfit = issue.code === "invalid_union";
    return `${path}: ${isUnfit ? "it has none of the forms that /openapi.json lists" : issue.message.slice(0, 300)}`;
  });
  const details = { field: String(issues[0]?.path[0]) };
  throw new HandraiseError(code, `${what} is not valid. ${problems.join("; ")}.`, { details });
}

/** A parameter that is blank counts as absent, as when a form leaves a filter empty. */
export function readQuery(schema: z.ZodObject, url: string, ignored: readonly string[], limits: Limits): unknown {
  const given = [...new URL(url).searchParams].filter(([name, value]) => value !== "" && !ignored.includes(name));
  return validate(schema, Object.fromEntries(given), "The query", "invalid_input", limits);
}
