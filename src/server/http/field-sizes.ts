import type { z } from "zod";
import { type ErrorCode, HandraiseError } from "../../base/errors.js";
import { checkCount, MOST } from "../../base/fixed-limits.js";
import { checkTextSize, type Limits } from "../../base/limits.js";
import { isRecord } from "../../base/options.js";

/** The parts of zod's definitions that hold other schemas. */
interface Definition {
  type: string;
  innerType?: z.ZodType;
  in?: z.ZodType;
  options?: readonly z.ZodType[];
  element?: z.ZodType;
  shape?: Record<string, z.ZodType>;
  valueType?: z.ZodType;
}

/**
 * Holds every field of a request to a limit, whatever its route, before zod sees it: zod describes each item that does
 * not fit, and for a million that takes more memory than there is. The services hold most text to a lower limit
 * than this does, and they limit what a schema leaves open, such as content, when it is stored.
 */
export function checkFieldSizes(root: z.ZodType, given: unknown, code: ErrorCode, limits: Limits): void {
  let fields = 0;
  const visit = (schemas: readonly z.ZodType[], value: unknown, path: string): void => {
    const forms = schemas.flatMap(formsOf);
    if (forms.length === 0 || forms.some(isOpen)) return;
    checkCount(++fields, "The request", MOST.fields);
    if (Array.isArray(value)) {
      const items = forms.flatMap(({ element }) => element ?? []);
      if (items.length === 0) return;
      // A route allows a longer list with `.meta({ maxItems })`.
      checkCount(
        value.length,
        path,
        Math.max(MOST.items, ...schemas.map((list) => Number(list.meta()?.maxItems ?? 0))),
      );
      for (const [index, item] of value.entries()) visit(items, item, `${path}.${index}`);
    } else if (isRecord(value)) {
      // zod would silently drop this key.
      if (Object.hasOwn(value, "__proto__"))
        throw new HandraiseError(code, `${path} has a field named __proto__. Rename it.`);
      if (forms.some(({ valueType }) => valueType && isOpen(valueType.def))) return;
      for (const key of Object.keys(value)) {
        const inner = forms.flatMap(
          ({ shape, valueType }) => valueType ?? (shape && Object.hasOwn(shape, key) ? (shape[key] ?? []) : []),
        );
        visit(inner, value[key], path === "" ? key : `${path}.${key.slice(0, 80)}`);
      }
    } else if (typeof value === "string" && !schemas.some(isFile)) checkTextSize(value, path, "content", limits);
  };
  visit([root], given, "");
}

function isOpen({ type }: Definition): boolean {
  return type === "unknown" || type === "any";
}

/** Text that is turned into something else, as base64 is into bytes, has the limit of what it becomes. */
function isFile(schema: z.ZodType): boolean {
  return schema.def.type === "pipe";
}

/** What a value may be, without the wrappers that make it optional or one of several. */
function formsOf(schema: z.ZodType): Definition[] {
  const definition = schema.def as Definition;
  const inner = definition.innerType ?? definition.in;
  return (inner ? [inner] : definition.options)?.flatMap(formsOf) ?? [definition];
}
