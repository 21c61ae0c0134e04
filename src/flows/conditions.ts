/** A signal (a step's name, a router's label or a gate's outcome), or several joined by `and` and `or`. */
export type Condition = string | { readonly and: readonly Condition[] } | { readonly or: readonly Condition[] };

export function and<const Parts extends readonly [Condition, ...Condition[]]>(
  ...parts: Parts
): { readonly and: Parts } {
  return { and: parts };
}

export function or<const Parts extends readonly [Condition, ...Condition[]]>(...parts: Parts): { readonly or: Parts } {
  return { or: parts };
}

export function operandsOf(condition: Exclude<Condition, string>): readonly Condition[] {
  return "and" in condition ? condition.and : condition.or;
}

export function isCondition(value: unknown, depth = 0): value is Condition {
  if (typeof value === "string") return value !== "";
  if (typeof value !== "object" || value === null || Object.keys(value).length !== 1 || depth > 100) return false;
  const parts: unknown = "and" in value ? value.and : "or" in value ? value.or : undefined;
  return Array.isArray(parts) && parts.length > 0 && parts.every((part) => isCondition(part, depth + 1));
}

export function signalsIn(condition: Condition): string[] {
  return typeof condition === "string" ? [condition] : operandsOf(condition).flatMap(signalsIn);
}

export function isMet(condition: Condition, heard: ReadonlySet<string>): boolean {
  if (typeof condition === "string") return heard.has(condition);
  const test = (part: Condition): boolean => isMet(part, heard);
  return "and" in condition ? condition.and.every(test) : condition.or.some(test);
}

/** Whether it can be met in more than one way. */
export function hasAlternatives(condition: Condition): boolean {
  if (typeof condition === "string") return false;
  return ("or" in condition && condition.or.length > 1) || operandsOf(condition).some(hasAlternatives);
}
