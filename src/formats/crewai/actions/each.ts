import { isDeepStrictEqual } from "node:util";
import { HandraiseError } from "../../../base/errors.js";
import type { Mapping } from "../../../base/options.js";
import { decodeValue, encodeRecord } from "../../../base/values.js";
import type { Path } from "../../../documents/document.js";
import type { Expression } from "../../../expressions/expression.js";
import type { Action, ActionData } from "../schema/action.js";
import { type ActionContext, type ActionFunction, applyChanges, type StepCompiler } from "../step-compiler.js";

type CompileAction = (action: ActionData, path: Path, compiler: StepCompiler) => Promise<ActionFunction | undefined>;

interface ItemStep {
  readonly name: string;
  readonly condition: Expression | undefined;
  readonly run: ActionFunction;
  readonly isPure: boolean;
}

export async function compileEach(
  action: Action<"each">,
  path: Path,
  compiler: StepCompiler,
  compileAction: CompileAction,
): Promise<ActionFunction | undefined> {
  const list = compiler.expression([...path, "in"], action.in);
  const names = action.do.map(({ name }) => name);
  const inner = compiler.with(["item"], names);
  const steps: ItemStep[] = [];
  for (const [index, { name, if: test, action: work }] of action.do.entries()) {
    const at = [...path, "do", index];
    if (names.indexOf(name) < index) compiler.loader.report([...at, "name"], `"${name}" is used twice. Rename one.`);
    const condition = test == null ? undefined : inner.expression([...at, "if"], test);
    const run = await compileAction(work, [...at, "action"], inner);
    if (run) steps.push({ name, condition, run, isPure: work.call === "expression" });
  }
  if (!list) return undefined;

  return async (context) => {
    const items = list.evaluate(await compiler.scope(context));
    if (!Array.isArray(items)) throw wrongType(`"in: ${action.in}"`, "a list");
    const results: unknown[] = [];
    for (const [index, item] of items.entries()) {
      const outputs: Mapping = { ...context.outputs };
      const itemContext = { ...context, item, input: item, outputs };
      let last: unknown = null;
      for (const { name, condition, run, isPure } of steps) {
        context.signal.throwIfAborted();
        const applies = condition ? condition.evaluate(await inner.scope(itemContext)) : true;
        if (typeof applies !== "boolean") throw wrongType(`The "if" of ${name}`, "true or false");
        if (!applies) continue;
        last = (isPure ? await run(itemContext) : await runOnce(`${name}[${index}]`, run, itemContext)) ?? null;
        outputs[name] = last;
      }
      results.push(last);
    }
    return results;
  };
}

/** An item's finished work, with its changes to the state, is not repeated when a later item waits or fails. */
async function runOnce(name: string, run: ActionFunction, context: ActionContext): Promise<unknown> {
  const { output, ...changes } = await context.once(name, async ({ idempotencyKey }) => {
    const before = context.state;
    const state = decodeValue<Mapping>(encodeRecord(before));
    const output = await run({ ...context, idempotencyKey, state });
    const changed = Object.entries(state).filter(([key, value]) => !isDeepStrictEqual(before[key], value));
    const removed = Object.keys(before).filter((key) => !Object.hasOwn(state, key));
    return { output, changed: Object.fromEntries(changed), removed };
  });
  applyChanges(context.state, changes);
  return output;
}

function wrongType(what: string, expected: string): HandraiseError {
  return new HandraiseError("expression_failed", `${what} must give ${expected}, and gave something else.`);
}
