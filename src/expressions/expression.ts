import { HandraiseError, messageOf } from "../base/errors.js";
import { isMapping, type Mapping } from "../base/options.js";
import { TIME_LIMIT_SECONDS, withinTimeLimit } from "../base/patterns.js";
import { didYouMean } from "../base/suggest.js";
import { celEnvironment, fromCel, toCel } from "./cel-environment.js";
import { CelTranslation, type FlowHints, type Reference } from "./translate.js";

/** The variables ("roots") that an expression may read. */
export interface Declarations extends FlowHints {
  readonly roots: readonly string[];
  /** For the roots whose keys are known before the run, those keys. */
  readonly keys: Readonly<Record<string, readonly string[] | undefined>>;
  /** `compileExpression` adds each root that an expression reads. */
  readonly used: Set<string>;
}

/** The values of the roots. */
export type Scope = Readonly<Mapping>;

export interface Expression extends Pick<CelTranslation, "isDecimal" | "literals"> {
  /**
   * Throws `expression_failed`. Expressions on one unchanging scope without `state` or `outputs` may share a `converted`
   * that starts empty, so that each root is converted once.
   */
  evaluate(scope: Scope, converted?: Mapping): unknown;
}

const LONGEST_QUOTED = 80;

/** Compiles CEL, or throws `invalid_flow` with what is wrong with it. */
export function compileExpression(source: string, declarations: Declarations): Expression {
  const refuse = (reason: string): never => {
    throw new HandraiseError("invalid_flow", `Bad expression ${quote(source)}: ${reason}`);
  };
  if (source.trim() === "") throw new HandraiseError("invalid_flow", "The expression is empty.");
  let translation: CelTranslation;
  let program: ReturnType<ReturnType<typeof celEnvironment>["parse"]>;
  try {
    translation = new CelTranslation(celEnvironment().parse(source).ast, declarations);
    program = celEnvironment().parse(translation.source);
  } catch (error) {
    return refuse(reasonOf(error));
  }
  const { references, hidden, hasPattern, isDecimal, literals } = translation;
  const unknown = new Set(references.flatMap((reference) => describeUnknownName(reference, declarations) ?? []));
  if (unknown.size > 0) refuse([...unknown].join(" "));
  const { error } = program.check();
  if (error) refuse(reasonOf(error));
  const read = [...references, ...hidden];
  for (const { root } of read) declarations.used.add(root);

  return {
    isDecimal,
    literals,
    evaluate(scope: Scope, converted: Mapping = {}): unknown {
      try {
        const work = (): unknown => program(variablesFor(read, scope, converted));
        return fromCel(hasPattern ? withinTimeLimit(work, refuseSlowPattern) : work());
      } catch (cause) {
        const reason = reasonOf(cause) + missingKeyAdvice(cause, references, scope);
        throw new HandraiseError("expression_failed", `The expression ${quote(source)} failed: ${reason}`, { cause });
      }
    },
  };
}

function refuseSlowPattern(): never {
  throw new Error(
    `matching took over ${TIME_LIMIT_SECONDS} s. Write the pattern without lookarounds and back references`,
  );
}

function describeUnknownName({ root, key }: Reference, { roots, keys }: Declarations): string | undefined {
  if (!roots.includes(root)) {
    const advice = ` An expression here can read ${roots.join(", ")}. For text, put it in quotes inside the expression.`;
    return `"${root}" is not known.${didYouMean(root, roots) || advice}`;
  }
  const known = keys[root];
  if (key === undefined || !known || known.includes(key)) return undefined;
  return `${root} has no "${key}".${didYouMean(key, known) || ` It has: ${known.join(", ")}.`}`;
}

/** Converts only what the expression names, so that a loop over a long list does not copy the list for each item. */
function variablesFor(references: readonly Reference[], scope: Scope, variables: Mapping): Mapping {
  for (const { root } of references) {
    if (Object.hasOwn(variables, root)) continue;
    const value = scope[root];
    const keys = references.filter((reference) => reference.root === root).map(({ key }) => key);
    const isPartial = (root === "state" || root === "outputs") && !keys.includes(undefined);
    const named = (key: string | undefined): [string, unknown][] =>
      key !== undefined && Object.hasOwn(value as Mapping, key) ? [[key, (value as Mapping)[key]]] : [];
    variables[root] = toCel(isPartial ? Object.fromEntries(keys.flatMap(named)) : value);
  }
  return variables;
}

function missingKeyAdvice(error: unknown, references: readonly Reference[], scope: Scope): string {
  const missing = /^No such key: (\S+)$/.exec((error as { summary?: string }).summary ?? "")?.[1];
  const root = references.find(({ key }) => missing !== undefined && key === missing)?.root;
  if (missing === undefined || root === undefined) return "";
  const value = scope[root];
  if (!isMapping(value)) return ` ${root} is ${value == null ? "null" : "not a mapping"} at this point.`;
  const advice = root === "state" ? `Give it as an input (--input ${missing}=...), or test` : "Test";
  return didYouMean(missing, Object.keys(value)) || ` ${advice} for it with has(${root}.${missing}).`;
}

function reasonOf(error: unknown): string {
  const summary = (error as { summary?: string }).summary ?? messageOf(error);
  const reason = summary.replace(/dyn<([^<>]*)>/g, "$1").replace("matchesPattern", "matches");
  const advice = /overload: (?:string \+|.* \+ string)/.test(reason) ? " Turn a number into text with string()." : "";
  return `${reason.replace(/\.$/, "")}.${advice}`;
}

function quote(source: string): string {
  const line = source.trim().replace(/\s+/g, " ");
  return `\`${line.length > LONGEST_QUOTED ? `${line.slice(0, LONGEST_QUOTED)}...` : line}\``;
}
