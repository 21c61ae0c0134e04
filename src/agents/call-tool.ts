import { traced } from "../base/tracing.js";
import { withOverrides } from "./scope.js";
import type { Tool, ToolContext } from "./tools.js";

/** Runs a tool whose call has been checked and approved, in a span of its own. */
export function callTool(
  step: ToolContext,
  tool: Tool,
  args: Parameters<Tool["execute"]>[0],
  idempotencyKey: string,
): Promise<unknown> {
  return traced(
    () => ({
      name: `execute_tool ${tool.name}`,
      attributes: {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": tool.name,
        "gen_ai.tool.call.id": idempotencyKey,
      },
    }),
    async (span) => {
      // A tool that waits for a person never returns in this attempt.
      if (span) step.onLeave(() => span.end());
      span?.setContent({ "gen_ai.tool.call.arguments": args });
      const result = await tool.execute(args, withOverrides(step, { idempotencyKey }));
      span?.setContent({ "gen_ai.tool.call.result": result });
      return result;
    },
  );
}
