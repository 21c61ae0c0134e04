import { readFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { loadFlow } from "../../src/formats/load.js";
import { startCli } from "../support/cli.js";
import { folderWith } from "../support/folder.js";
import { openHub } from "../support/hubs.js";
import { only, start } from "./running.js";

const script = (code, more = "") => only(`{call: script, code: ${JSON.stringify(code)}}`, more);
const run = async (text, options = {}) => (await start(text, { allowCode: true, ...options })).run;

describe("scripts", () => {
  test("see the run, change its state, and may print", async () => {
    const text = script(
      `import os\nprint('{"value": "fake"}')\nos.write(1, b"raw\\n")\nstate["n"] += 1\ndel state["old"]\nreturn "é" * state["n"]`,
      `  next: {listen: only, do: {call: script, code: "return [input, outputs['only'], item, sorted(state)]"}}`,
    );
    expect((await run(text, { inputs: { n: 1, old: true } })).output).toEqual(["éé", "éé", null, ["id", "n"]]);
  });

  test("read a typed state and a gate's result as attributes", async () => {
    const { answer } = await start(
      script(
        "state.items.append(2)",
        `    human_feedback: {message: m, emit: [approved]}
  next: {listen: approved, do: {call: script, code: "return [state.items, input.feedback, input.method_name, input.timestamp.year > 2000]"}}
state: {json_schema: {properties: {items: {type: array, default: [1]}}}}`,
      ),
      { allowCode: true },
    );
    expect((await answer({ outcome: "approved", text: "fine" })).output).toEqual([[1, 2], "fine", "only", true]);
  });

  test.each([
    ["x = 1\nraise ValueError('no stock')", "ValueError: no stock (<script>, line 2)"],
    ["import sys\nsys.exit(0)", "SystemExit"],
    ["import os\nos._exit(0)", "without a result"],
    ["return flow.ask('Which?')", "Use human_feedback"],
    ["return {1, 2}", "a set cannot be stored"],
    ["return 2 ** 60", "too large to keep exactly"],
    ["return float('nan')", "Out of range float"],
  ])("%j fails its step", async (code, message) => {
    expect(await run(script(code))).toMatchObject({
      status: "failed",
      error: { message: expect.stringContaining(message) },
    });
  });
});

describe("refs", () => {
  const files = {
    "shop/__init__.py": "",
    "shop/steps.py": `
import dataclasses, datetime, os
@dataclasses.dataclass
class Receipt:
    day: datetime.date
def plain(text, times=1): return text * times
def bound(self, text): return self.state["who"] + text
async def trigger(value): return value + "!"
def receipt(): return Receipt(datetime.date(2026, 1, 2))
class Refunds:
    def fee(self): return 3
    def send(self, value): return [value, self.fee()]`,
  };

  test.each([
    ["plain, with: {text: ab, times: 2}", "abab"],
    ["bound, with: {text: '!'}", "p1!"],
    ["trigger", "go!"],
    ["receipt", { day: "2026-01-02" }],
    ["Refunds.send", ["go", 3]],
  ])("%s", async (ref, output) => {
    const text = only(`{call: expression, expr: "'go'"}`, `  next: {listen: only, do: {ref: shop.steps:${ref}}}`);
    expect(await run(text, { files, allowCode: false, inputs: { who: "p1" } })).toMatchObject({ error: null, output });
  });

  test("a ref does not reach into the modules that a file imports", async () => {
    const { error } = await run(only("{ref: 'shop.steps:os.getcwd'}"), { files, allowCode: false });
    expect(error.message).toContain("os is not a function or class of shop.steps");
  });

  test("a provider may answer at once, or leave the question pending with its callback data", async () => {
    const files = {
      "review.py": `
class HumanFeedbackPending(Exception):
    callback_info = {"ticket": 7}
class Desk:
    def request_feedback(self, context, flow):
        if context.method_output > 100: raise HumanFeedbackPending()
        return context.emit[0]`,
    };
    const text = only(
      "{call: expression, expr: state.n}",
      "    human_feedback: {message: m, emit: [approved, rejected], provider: 'review:Desk'}",
    );
    expect((await run(text, { files, inputs: { n: 1 } })).status).toBe("completed");
    const { hub, run: large, answer } = await start(text, { files, inputs: { n: 500 } });
    expect(await hub.questions.deliveries(large.questions[0].id)).toMatchObject([{ receipt: { ticket: 7 } }]);
    expect((await answer({ outcome: "approved" })).status).toBe("completed");
  });
});

describe("stopping", () => {
  const SLEEPER = script(
    `import os, subprocess
child = subprocess.Popen(["sleep", "60"])
with open(state["file"] + ".new", "w") as out: out.write(f"{os.getpid()} {child.pid}")
os.rename(state["file"] + ".new", state["file"])
child.wait()`,
  );
  const patiently = (check) => vi.waitFor(check, { timeout: 40_000 });
  const pidsIn = (file) => patiently(() => readFileSync(file, "utf8").split(" "));
  const isAlive = (pid) => {
    try {
      // In a container nothing may collect a dead orphan, which then still takes signals.
      if (process.platform === "linux") return !readFileSync(`/proc/${pid}/stat`, "utf8").includes(") Z ");
      return process.kill(Number(pid), 0);
    } catch {
      return false;
    }
  };

  test("cancelling a run kills its Python and that one's children", async () => {
    const { path } = folderWith({ "flow.yaml": SLEEPER });
    const hub = await openHub();
    const started = hub.start(await loadFlow(path("flow.yaml"), { allowCode: true }), { file: path("pids") });
    const pids = await pidsIn(path("pids"));
    expect(pids.map(isAlive)).toEqual([true, true]);
    await hub.runs.cancel((await hub.runs.list()).items[0].id);
    expect((await started).status).toBe("cancelled");
    await patiently(() => expect(pids.map(isAlive)).toEqual([false, false]));
  });

  test("Python does not outlive a Handraise that was killed", async () => {
    const { folder, path } = folderWith({ "flow.yaml": SLEEPER });
    const { child } = startCli(["run", "flow.yaml", "--allow-code", "--input", "file=pids"], { cwd: folder });
    const pids = await pidsIn(path("pids"));
    child.kill("SIGKILL");
    await patiently(() => expect(pids.map(isAlive)).toEqual([false, false]));
  });
});
