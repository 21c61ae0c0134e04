import { checkSolve } from "../../../agents/solve/options.js";
import { runSolve } from "../../../agents/solve/solve.js";
import type { SolveOptions } from "../../../agents/solve/types.js";
import type { Path } from "../../../documents/document.js";
import { given, toOptions } from "../../files/fields.js";
import type { FlowLoader } from "../flow-loader.js";
import { splitOptions } from "../gate.js";
import type { Action } from "../schema/action.js";
import type { ActionFunction, StepCompiler } from "../step-compiler.js";
import { compileAgent } from "./agent.js";

export async function compileSolve(
  { with: data }: Action<"solve">,
  base: Path,
  compiler: StepCompiler,
): Promise<ActionFunction> {
  const { loader } = compiler;
  const path = [...base, "with"];
  const task = compiler.text([...path, "task"], data.task);
  const context = compiler.template([...path, "context"], data.context);
  const metadata = compiler.template([...path, "metadata"], data.metadata);
  const { fixed, varying } = splitOptions(data);
  const asking = compiler.options(path, varying);
  const checker = compiler.with(["result", "task", "context"]);
  const check = data.check ? checker.expression([...path, "check"], data.check) : undefined;
  const makeAgent = data.agent && (await compileAgent(data.agent, [...path, "agent"], compiler));
  if (data.agent && data.attempt) loader.report([...path, "attempt"], 'Give either "agent" or "attempt".');
  const attempt = data.attempt ? await compileAttempt(data.attempt, [...path, "attempt"], loader) : undefined;
  const { min_confidence, agree, budget, risks, max_rounds, learn, allow_unsolved } = data;
  const options: SolveOptions = {
    ...fixed,
    ...toOptions<SolveOptions>({ min_confidence, agree, budget, risks, max_rounds, learn, allow_unsolved }),
    ...given({ attempt, output: data.output, model: data.llm as SolveOptions["model"] }),
  };
  await loader.attempt(path, async () => checkSolve(options));

  return async (step) => {
    const [scope, checkScope] = [await compiler.scope(step), await checker.scope(step)];
    const filled: SolveOptions = {
      ...options,
      ...asking(scope),
      ...given({ agent: await makeAgent?.(step), metadata: metadata(scope) }),
    };
    if (check) {
      filled.check = (result, { task, context }) => {
        const verdict = check.evaluate({ ...checkScope, result, task, context });
        return typeof verdict === "string" ? verdict : verdict === true;
      };
    }
    return runSolve(step, filled, task(scope), context(scope));
  };
}

async function compileAttempt(ref: string, path: Path, loader: FlowLoader): Promise<SolveOptions["attempt"]> {
  const target = await loader.resolve(path, ref);
  const work = target?.language === "javascript" ? target.value : undefined;
  if (typeof work === "function") return ({ step, ...input }) => work(input, step);
  return target && loader.report(path, "An attempt must be a JavaScript function.");
}
