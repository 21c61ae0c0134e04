import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { HandraiseError, messageOf } from "../../../base/errors.js";
import { interpreterIn } from "../../../tools/programs.js";
import { type ProcessEnd, type ProcessRequest, runProcess } from "../../../tools/run-process.js";
import type { PythonNode } from "../workflow/model.js";
import { CODE_FAILURE } from "./conditions.js";

export interface Script {
  nodeId: string;
  /** How often the node has run, this time included. */
  count: number;
  /** The text of the node's last input. */
  text: string;
  folder: string;
  signal: AbortSignal;
}

/** What the node emits: the script's output, or the failure marker and the details. */
export async function runPythonNode(
  python: PythonNode,
  { nodeId, count, text, folder, signal }: Script,
): Promise<string> {
  const code = dedent(firstFencedBlock(text) ?? text).trim();
  if (code === "") return `${CODE_FAILURE}\nNo executable code segment found`;
  const file = join(folder, `${nodeId.replace(/[^\w-]/g, "_").slice(0, 100)}${count > 1 ? `_run-${count}` : ""}.py`);
  await writeFile(file, `${code}\n`);
  const { stdout, stderr, exitCode, stopped } = await runInterpreter({
    command: python.interpreter ?? interpreterIn(folder),
    args: [...python.args, file],
    folder,
    env: { MAC_CODE_WORKSPACE: folder, MAC_CODE_SCRIPT: file, MAC_NODE_ID: nodeId, PYTHONIOENCODING: python.encoding },
    timeoutSeconds: python.timeoutSeconds,
    signal,
  });
  const decode = (bytes: Buffer): string => new TextDecoder(python.encoding).decode(bytes);
  if (exitCode === 0 && !stopped) return decode(stdout);
  const reasons = {
    time: [`Script did not finish within ${python.timeoutSeconds}s`],
    output: ["Script printed over the limit of 1 MB"],
    none: ["Script execution failed", `exit_code=${exitCode}`],
  };
  const details = stderr.length > 0 ? [`stderr:\n${decode(stderr)}`] : [];
  return [CODE_FAILURE, ...reasons[stopped ?? "none"], ...details].join("\n");
}

/** A missing interpreter fails the run. Sent on as a failure of the code, it would set a model rewriting good code. */
export async function runInterpreter(request: ProcessRequest): Promise<ProcessEnd> {
  try {
    return await runProcess(request);
  } catch (cause) {
    request.signal.throwIfAborted();
    const advice = 'Install Python 3, or correct the node\'s "interpreter".';
    const message = `The interpreter ${request.command} did not start: ${messageOf(cause)}. ${advice}`;
    throw new HandraiseError("missing_dependency", message, { cause });
  }
}

function firstFencedBlock(text: string): string | undefined {
  const opening = /```[\w+-]*\s*\n/.exec(text);
  if (!opening) return undefined;
  const start = opening.index + opening[0].length;
  const end = text.indexOf("```", start);
  return end < 0 ? undefined : text.slice(start, end);
}

function dedent(code: string): string {
  const lines = code.split("\n").map((line) => (line.trim() === "" ? "" : line));
  let margin: string | undefined;
  for (const line of lines.filter(Boolean)) {
    margin ??= /^[ \t]*/.exec(line)?.[0] ?? "";
    while (!line.startsWith(margin)) margin = margin.slice(0, -1);
  }
  return lines.map((line) => line.slice(margin?.length)).join("\n");
}
