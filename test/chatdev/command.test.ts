import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test, vi } from "vitest";
import { cli, startCli, startNode } from "../support/cli.js";
import { tempFolder } from "../support/hubs.js";
import { startModelServer } from "../support/model-server.js";
import { needsPython } from "../support/python.js";
import { chain, human, inputs, node, write } from "./workflows.js";

vi.setConfig({ testTimeout: 120_000 });

const example = (name: string) => resolve("examples/chatdev", name);
const KEY = "a-dummy-key-for-tests";

async function withModel(replies: Parameters<typeof startModelServer>[0]) {
  const server = await startModelServer(replies);
  return { server, options: { cwd: tempFolder(), env: { BASE_URL: server.url, API_KEY: KEY } } };
}

test("a review loop goes on in a new process at each answer, and stores no key", async () => {
  const { server, options } = await withModel(["Draft one", "Draft two"]);
  const started = await cli(["run", example("review.yaml"), "--task", "Sundays", "--no-wait", "--json"], options);
  expect(started.code).toBe(3);
  const first = await cli(
    ["answer", started.json.questions[0].id, "--text", "I do not ACCEPT this", "--json"],
    options,
  );
  const second = await cli(["answer", first.json.run.questions[0].id, "--outcome", "ACCEPT", "--json"], options);
  expect(second.json.run).toMatchObject({ flow: "review", status: "completed", output: "Draft two" });
  expect(server.requests).toHaveLength(2);
  expect(server.requests[1].messages.slice(1).map(({ content }) => content)).toEqual([
    "Sundays",
    "Draft one",
    "I do not ACCEPT this",
  ]);
  const store = join(options.cwd, ".handraise");
  const stored = readdirSync(store)
    .map((name) => readFileSync(join(store, name), "latin1"))
    .join("");
  expect(stored).toContain("${API_KEY}");
  expect(stored).not.toContain(KEY);
});

test("call_user survives a restart, with the functions beside the workflow", async () => {
  const { server, options } = await withModel([
    { calls: [{ name: "call_user", args: { instruction: "How many boxes?" } }] },
    { calls: [{ name: "price_of", args: { boxes: 3 } }] },
    "That is 36 euros.",
  ]);
  const started = await cli(["run", example("order.yaml"), "--task", "Boxes, please", "--no-wait", "--json"], options);
  const { json } = await cli(["answer", started.json.questions[0].id, "--text", "3", "--json"], options);
  expect(json.run.questions).toMatchObject([
    { step: "Manager", priority: "high", content: inputs(["Clerk", "That is 36 euros. Valid for 30 days."]) },
  ]);
  expect(server.requests[2].messages.filter(({ role }) => role === "tool").map(({ content }) => content)).toEqual([
    "3",
    "36",
  ]);
});

test("with piped input, the terminal prints ChatDev's banner and reads a line for each question", async () => {
  const { file, folder } = write(chain([human("a", { description: "First?" }), human("b")]));
  const { code, json, stderr } = await cli(["run", file, "--task", "T", "--json"], {
    cwd: folder,
    input: "one\ntwo\n",
  });
  expect([code, json.output]).toEqual([0, "two"]);
  expect(stderr).toContain(
    `===== HUMAN INPUT REQUIRED =====\n=== Node inputs ===\n${inputs(["TASK", "T"])}\n=== Task for human (a) ===\nFirst?\n=== Your response: ===\n`,
  );
});

test("a run finishes on the workflow that it started with", async () => {
  const { file, folder } = write(chain([human("a"), node("b", "literal", { content: "as it was" })]));
  const started = await cli(["run", file, "--no-wait", "--json"], { cwd: folder });
  writeFileSync(file, "graph: {}");
  const { json } = await cli(["answer", started.json.questions[0].id, "--text", "go", "--json"], { cwd: folder });
  expect(json.run.output).toBe("as it was");
});

test("the prompt function of the example gets the question", async () => {
  const { options } = await withModel(["Draft one"]);
  const { child, printed, done } = startNode([example("prompt.mjs")], options);
  await printed(/\[Review\] Reply ACCEPT/);
  child.stdin.write("ACCEPT\n");
  const { code, stdout } = await done;
  expect([code, stdout.endsWith("change. Draft one\n")]).toEqual([0, true]);
});

test("a script does not outlive a process that is killed", async (context) => {
  needsPython(context);
  const { file, folder } = write(chain([node("py", "python")]));
  const held = join(folder, "held");
  const lock = `import fcntl, time; f = open(${JSON.stringify(join(folder, "lock"))}, "w"); fcntl.flock(f, fcntl.LOCK_EX)`;
  const task = `${lock}; open(${JSON.stringify(held)}, "w"); time.sleep(100)`;
  const { child } = startCli(["run", file, "--task", task, "--allow-code"], { cwd: folder });
  await vi.waitUntil(() => existsSync(held), { timeout: 60_000 });
  child.kill("SIGKILL");
  const next = await cli(
    ["run", file, "--task", `${lock}; print("free")`, "--allow-code", "--json", "--store", "other.db"],
    { cwd: folder },
  );
  expect(next.json.output).toBe("free\n");
});
