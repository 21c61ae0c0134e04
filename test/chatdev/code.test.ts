import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { needsPython } from "../support/python.js";
import { chain, human, literal, node, refusal, relay, start, subgraph } from "./workflows.js";

vi.setConfig({ testTimeout: 30_000 });
beforeEach(needsPython);
afterEach(() => vi.unstubAllEnvs());

const FAILED = "==CODE EXECUTION FAILED==";
const python = async (task: string, config = {}) =>
  (await start(chain([node("py", "python", config)]), { task, allowCode: true })).run;

describe("a python node", () => {
  test("is refused without --allow-code before anything runs, inside a subgraph too", async () => {
    const graph = chain([human("first"), subgraph("s", chain([node("py", "python")]))]);
    expect(await refusal(graph)).toContain(
      "A python node runs code on this machine, so the workflow needs --allow-code",
    );
  });

  test("runs the first fenced block, dedented, and gives its output untrimmed", async () => {
    const task = "Try:\n```python\n    if True:\n        print(' é ')\n```\n```\nprint(2)\n```";
    expect((await python(task)).output).toBe(" é \n");
  });

  test("gives the failure marker for an error, for no code, and past its limits", async () => {
    expect((await python("raise SystemExit('no')")).output).toBe(
      `${FAILED}\nScript execution failed\nexit_code=1\nstderr:\nno\n`,
    );
    expect((await python(" ")).output).toBe(`${FAILED}\nNo executable code segment found`);
    expect((await python("while True: pass", { timeout_seconds: 0.2 })).output).toContain("did not finish within 0.2s");
    expect((await python("while True: print('x' * 9999)")).output).toContain("over the limit of 1 MB");
  });

  test("finds the task's files in its workspace", async () => {
    const code = "print(open('attachments/brief.txt').read())";
    const graph = chain([human("h"), literal("code", code), node("py", "python")]);
    const { hub, flow } = await start(graph, { allowCode: true });
    const holder = await hub.ask({ message: "Keep this", attachments: [{ name: "brief.txt", data: "Tides" }] });
    const run = await hub.start(flow, { task: "Read it", files: holder.attachments });
    expect(run.questions[0].content).toContain("Read it\n[file attachment: brief.txt]");
    await hub.answer(run.questions[0].id, { by: "p1", text: "" });
    expect((await hub.runs.wait(run.id)).output).toBe("Tides\n");
    await expect(hub.start(flow, { task: "", files: "brief.txt" })).rejects.toMatchObject({ code: "invalid_input" });
  });

  test("gets none of our secrets", async () => {
    vi.stubEnv("API_KEY", "a-dummy-secret");
    const { output } = await python("import os; print(dict(os.environ))", { env: { KEY: "${API_KEY}" } });
    expect(output).toContain("MAC_CODE_WORKSPACE");
    expect(output).not.toContain("a-dummy-secret");
  });

  test("a missing interpreter fails the run", async () => {
    expect((await python("print(1)", { interpreter: "no-such-python" })).error?.code).toBe("missing_dependency");
  });

  test("shares the run's folder with later nodes and with attachments, but not with a subgraph", async () => {
    const look = (id: string) => [
      literal(`${id} code`, "import glob; print(sorted(glob.glob('**/*.txt', recursive=True)))"),
      node(id, "python"),
    ];
    const nodes = [
      human("h"),
      node("make", "python"),
      ...look("same"),
      human("sees"),
      subgraph("s", chain(look("other"))),
    ];
    const { answer } = await start(chain(nodes), { allowCode: true });
    const attachments = [{ name: "../given.txt", data: "x" }];
    const { questions } = await answer({ text: "```\nopen('made.txt', 'w')\n```", attachments });
    expect(questions[0].content).toContain("['attachments/_._given.txt', 'made.txt']");
    expect((await answer("on")).output).toBe("[]\n");
  });
});

describe("code_save_and_run", () => {
  const graph = chain([relay("a"), relay("b")], {
    process: { type: "function", config: { name: "code_save_and_run" } },
  });
  const file = (name: string, code: string) => `${name}\n\`\`\`python\n${code}\n\`\`\``;

  test("needs --allow-code", async () => {
    expect(await refusal(graph)).toContain("--allow-code");
  });

  test("saves the files, runs main.py, and gives the code with the outcome", async () => {
    const files = `${file("main.py", "from lib.n import N; print(N)")}\n${file("lib/n.py", "N = 7")}`;
    const { run } = await start(graph, { task: `Here you are.\n${files}`, allowCode: true });
    expect(run.output).toBe(`${files}\n\n7\n\nThe software ran without errors.`);
    expect((await start(graph, { task: file("main.py", "1 / 0"), allowCode: true })).run.output).toContain(
      "ZeroDivisionError",
    );
  });

  test("leaves other text alone, and writes nothing outside the workspace", async () => {
    const task = "main.js\n```js\n1\n```";
    expect((await start(graph, { task, allowCode: true })).run.output).toBe(task);
    const { run, folder } = await start(graph, { task: file("../../stray.py", "1"), allowCode: true });
    expect(run.output).toContain("is not a file name inside the workspace");
    expect(existsSync(join(folder, ".handraise/workspaces/stray.py"))).toBe(false);
  });
});
