import type { StepContext } from "./step-context.js";

const NAMES = ["state", "outputs", "lastFeedback", "signal"] as const;
const SOURCE = Symbol("lazy fields");

/** The fields of a step's context that are made on first use, since most steps read few of them. */
export type LazyFields = { [Name in (typeof NAMES)[number]]: () => StepContext[Name] };

/** Own properties, so that a context can be spread. The getters are shared, so that V8 gives all contexts one shape. */
const GETTERS = NAMES.map((name) => ({
  name,
  enumerable: true,
  configurable: true,
  get(this: { [SOURCE]: LazyFields }): unknown {
    return this[SOURCE][name]();
  },
}));

export function withLazyFields(context: Omit<StepContext, keyof LazyFields>, source: LazyFields): StepContext {
  Object.defineProperty(context, SOURCE, { value: source });
  for (const getter of GETTERS) Object.defineProperty(context, getter.name, getter);
  return context as StepContext;
}
