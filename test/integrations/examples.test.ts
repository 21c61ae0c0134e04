import { join } from "node:path";
import { expect, it } from "vitest";
import { runNode } from "../support/cli.js";
import { TRACING_OFF } from "./support.js";

it.each([
  ["mcp", "true\n"],
  ["ai-sdk", "Paid 90\nRefunded.\n"],
  ["waking", "Paid\n"],
  ["openai-agents", "Paid 180\nRefunded.\n"],
  ["langgraph", "Published: Tides follow the moon.\n"],
])("runs the %s example", async (name, stdout) => {
  const where = { cwd: join(import.meta.dirname, "../.."), env: TRACING_OFF };
  const result = await runNode(["--import", "tsx", `examples/integrations/${name}.ts`], where);
  expect(result).toMatchObject({ code: 0, stdout });
});
