import type { Path } from "../../../documents/document.js";
import type { ActionData } from "../schema/action.js";
import type { ActionFunction, StepCompiler } from "../step-compiler.js";
import { compileAgentAction } from "./agent.js";
import { compileChildFlow } from "./child-flow.js";
import { compileCode, compileScript } from "./code.js";
import { compileCrewAction } from "./crew.js";
import { compileEach } from "./each.js";
import { compileSolve } from "./solve.js";
import { compileToolAction } from "./tools.js";

/** Undefined when a problem has been reported. `labels` are those of a router. */
export async function compileAction(
  action: ActionData,
  path: Path,
  compiler: StepCompiler,
  labels?: readonly string[],
): Promise<ActionFunction | undefined> {
  switch (action.call) {
    case "expression": {
      const expression = compiler.expression([...path, "expr"], action.expr);
      return expression && (async (context) => expression.evaluate(await compiler.scope(context)));
    }
    case "script":
      return compileScript(action, path, compiler);
    case "each":
      return compileEach(action, path, compiler, compileAction);
    case "flow":
      return compileChildFlow(action, path, compiler);
    case "tool":
      return compileToolAction(action, path, compiler);
    case "agent":
      return compileAgentAction(action, path, compiler, labels);
    case "crew":
      return compileCrewAction(action, path, compiler);
    case "solve":
      return compileSolve(action, path, compiler);
    default:
      return compileCode(action, path, compiler);
  }
}
