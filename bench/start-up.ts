import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { median, rounded, timed } from "./figures.js";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const script = (code: string): string[] => ["--input-type=module", "--eval", code];

/** Whole processes, in turn. Each time includes the start of Node itself, which is also given alone. */
export async function startUp(store: string, repeats: number): Promise<Record<string, number>> {
  const commands = {
    node: script(""),
    langgraph: script('import "@langchain/langgraph";'),
    open: script(
      `import { open } from "../dist/index.js"; await (await open({ store: ${JSON.stringify(store)} })).close();`,
    ),
    questions: [here("../dist/cli/bin.js"), "questions", "--store", store],
  };
  const times = new Map(Object.keys(commands).map((name) => [name, [] as number[]]));
  for (let repeat = 0; repeat < repeats; repeat++) {
    for (const [name, args] of Object.entries(commands)) {
      times.get(name)?.push(await timed(() => promisify(execFile)(process.execPath, args, { cwd: here(".") })));
    }
  }
  const [node = 0, langgraph = 0, open = 0, questions = 0] = [...times.values()].map(median);
  return {
    nodeMs: rounded(node),
    langgraphMs: rounded(langgraph),
    openMs: rounded(open),
    questionsMs: rounded(questions),
    openRatio: rounded(open / langgraph),
    questionsRatio: rounded(questions / langgraph),
  };
}
