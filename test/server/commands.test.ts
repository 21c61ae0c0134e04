import { execFile, spawnSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { defineFlow } from "../../src/index.js";
import { cli, runNode, startCli, startNode } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { skipWithout } from "../support/outside.js";
import { ADMIN_TOKEN, callerAt, memo, REFUND, startServer } from "./support.js";

const TSX = ["--import", import.meta.resolve("tsx")];
const GATED = "claude-code/Bash";
const withToken = (url: string, token: string) => callerAt(url, { authorization: `Bearer ${token}` });

async function signIn(link: string) {
  const [url, code] = link.split("/sign-in#");
  const { headers } = await callerAt(url, {}).post("/v1/sessions", { code });
  return callerAt(url, { cookie: headers.get("set-cookie")?.split(";")[0] ?? "" });
}

it("serve keeps a waiting run through a kill, heeds `tokens`, logs JSON and stops cleanly", async () => {
  const cwd = tempFolder();
  writeFileSync(
    join(cwd, "ok.yaml"),
    "graph: { start: [A], nodes: [{ id: A, type: human, config: { description: Go? } }] }",
  );
  writeFileSync(join(cwd, "broken.yaml"), "methods: [");
  const first = startCli(["serve", "--port", "0"], { cwd });
  const [, url, link] = await first.printed(/^listening on (\S+)\nsign in at (\S+)\n/);
  const created = (await cli(["tokens", "create", "bot", "--role", "agent", "--json"], { cwd })).json;
  const [admin, bot] = [await signIn(link), withToken(url, created.token)];
  const run = (await bot.post("/v1/runs", { flow: "ok" })).body;
  const { port } = new URL(url);
  expect(await cli(["serve", "--port", port], { cwd })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("another program has that port"),
  });
  first.child.kill("SIGKILL");
  await first.done;

  const second = startCli(["serve", "--port", port, "--log-level", "info"], { cwd });
  await second.printed(/listening on/);
  expect((await admin.get("/v1/questions")).body.items).toMatchObject([{ id: run.questions[0].id }]);
  await admin.post(`/v1/questions/${run.questions[0].id}/answers`, { text: "Go." });
  expect((await bot.get(`/v1/runs/${run.id}?wait=60`)).body).toMatchObject({ status: "completed", output: "Go." });
  const reviewer = await signIn((await cli(["tokens", "link", "p1", "--url", url], { cwd })).stdout.trim());
  expect((await reviewer.get("/v1/me")).body).toMatchObject({ id: "p1", role: "reviewer" });
  expect((await cli(["tokens", "revoke", created.id], { cwd })).code).toBe(0);
  expect((await bot.get("/v1/me")).status).toBe(401);
  expect((await cli(["tokens", "--json"], { cwd })).json.map((one) => one.for)).toEqual(["admin", "p1"]);

  const stream = await admin.events();
  second.child.kill("SIGTERM");
  const { code, stdout, stderr } = await second.done;
  expect([code, stdout, await stream.next()]).toEqual([0, `listening on ${url}\n`, null]);
  const lines = stderr
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines[0].msg).toMatch(/^Not served: .*broken\.yaml/);
  expect(lines).toContainEqual(
    expect.objectContaining({ route: "/v1/questions/{id}/answers", caller: "admin", status: 200 }),
  );
});

it("npm start has questions, a rule, a grant and a gated command, and asks nothing again that was decided", async () => {
  const cwd = tempFolder();
  const start = async (...flags: string[]) => {
    const env = { HANDRAISE_STORE: join(cwd, "real.db"), HANDRAISE_ADMIN_TOKEN: ADMIN_TOKEN };
    const demo = startNode([resolve("scripts/start.mjs"), ...flags], { cwd, env });
    // Unlike a kill, this also ends the hook that the demo has started.
    const stop = () => {
      demo.child.kill("SIGINT");
      return demo.done;
    };
    onTestFinished(async () => void (await stop()));
    const admin = await signIn((await demo.printed(/sign in at (\S+)\n/))[1]);
    const waiting = async () => (await admin.get("/v1/questions?answerableBy=admin")).body.items;
    await expect.poll(waiting, { timeout: 60_000 }).toContainEqual(expect.objectContaining({ kind: GATED }));
    return { demo, admin, stop, questions: await waiting() };
  };
  const { demo, admin, stop, questions } = await start("--port", "0");
  expect(questions).toHaveLength(7);
  expect((await admin.get("/v1/oversight/decisions?kind=credit")).body.items).toMatchObject([
    { source: "grant", by: "support-lead" },
    { source: "rule", rule: "small credits" },
  ]);
  const payout = questions.find(({ quorum }) => quorum);
  await admin.post(`/v1/questions/${payout.id}/answers`, { text: "yes" });
  expect((await admin.get(`/v1/runs/${payout.runId}?wait=60`)).body.output).toMatch(/^Paid/);
  const { url } = await demo.printed(/listening on (?<url>\S+)/).then(({ groups }) => groups);
  const chatdev = await runNode([resolve("examples/server/chatdev-client.mjs"), url], {
    cwd,
    env: { HANDRAISE_TOKEN: ADMIN_TOKEN },
  });
  expect(chatdev.stdout).toBe("ACCEPT\n");
  expect(await stop()).toMatchObject({ code: 0, stderr: "" });

  // The usual port is now taken, by this test or by whatever had it already.
  const squatter = createServer()
    .listen(8000, "127.0.0.1")
    .on("error", () => {});
  onTestFinished(() => void squatter.close());
  const again = await start();
  // The gated command was withdrawn when the demo stopped, so it alone is asked anew.
  const named = (list) => list.map(({ id, kind }) => (kind === GATED ? kind : id));
  expect(named(again.questions)).toEqual(named(questions.filter((question) => question !== payout)));
  await again.admin.post(`/v1/questions/${again.questions.at(-1).id}/answers`, { outcome: "approved" });
  await again.demo.printed(/The coding agent would now run: npm run migrate/);
  expect((await (await openHub({ store: join(cwd, "real.db") })).questions.list()).items).toEqual([]);
}, 240_000);

async function remote() {
  const post = defineFlow("post", { state: z.object({ zip: z.string() }) }).start("address", ({ state }) => state.zip, {
    humanFeedback: { ...REFUND, to: "p1" },
  });
  const served = await startServer({ flows: [memo, post] });
  const cwd = tempFolder();
  const as = async (name: string, role: "agent" | "reviewer") => {
    const env = { HANDRAISE_TOKEN: (await served.as(name, role)).token };
    return (args: string[], input?: string) => cli([...args, "--server", served.url, "--json"], { cwd, env, input });
  };
  return { ...served, cwd, bot: await as("bot", "agent"), p1: await as("p1", "reviewer") };
}

it("--server runs, lists, shows and answers as the token's holder", async () => {
  const { bot, p1, cwd } = await remote();
  const started = await bot(["run", "post", "--input", "zip=12345"], "approved\n");
  expect([started.code, started.json.questions[0].content]).toEqual([3, "12345"]);
  const [{ id }] = (await p1(["questions"])).json;
  expect((await bot(["answer", id, "--outcome", "approved"])).json.error.code).toBe("forbidden");
  const answered = await p1(["answer", id], "approved\n");
  expect([answered.code, answered.json.question.decision.by, answered.json.run.status]).toEqual([0, "p1", "completed"]);
  expect((await bot(["show", started.json.id])).json.history.at(-1).type).toBe("run.completed");
  expect(readdirSync(cwd)).toEqual([]);
});

it("ask --server with an agent's token waits for a person", async () => {
  const { bot, hub } = await remote();
  const asking = bot(["ask", "Deploy?"], "approved\n");
  const { id } = await vi.waitUntil(async () => (await hub.questions.list()).items[0], { timeout: 50_000 });
  await hub.answer(id, { by: "p1", outcome: "rejected" });
  expect(await asking).toMatchObject({ code: 1, json: { decision: { by: "p1" } } });
});

it("HANDRAISE_SERVER stands in for --server, unless a store is named or needed", async () => {
  const { hub, url } = await startServer();
  await hub.ask(REFUND);
  const options = { cwd: tempFolder(), env: { HANDRAISE_SERVER: url, HANDRAISE_TOKEN: ADMIN_TOKEN } };
  const commands = [["questions"], ["questions", "--store", "local.db"], ["tokens"]];
  const lists = await Promise.all(commands.map((args) => cli([...args, "--json"], options)));
  expect(lists.map(({ json }) => json.length)).toEqual([1, 0, 0]);
});

it("--server refuses what it cannot honour", async () => {
  const { p1, url, cwd } = await remote();
  const refusals = [
    [await p1(["answer", "q1", "--text", "yes", "--as", "p2"]), /speaks for p1/],
    [await p1(["run", "memo", "--allow-code"]), /--allow-code has no effect/],
    [await p1(["people", "list"]), /works on the store itself/],
    [await p1(["questions", "--store", "other.db"]), /cannot be used with/],
    [await cli(["questions", "--server", url], { cwd }), /needs a token in HANDRAISE_TOKEN/],
  ] as const;
  for (const [{ code, stderr }, message] of refusals)
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
});

it("the example mounts the server behind the host's login", async () => {
  const cwd = tempFolder();
  const env = { PORT: "0", NO_COLOR: "1", HANDRAISE_STORE: join(cwd, "store.db") };
  const { id } = await (await openHub({ store: env.HANDRAISE_STORE })).ask({ ...REFUND, to: "p1" });
  const [, port] = await startNode([...TSX, resolve("examples/server/mount.ts")], { cwd, env }).printed(/port: (\d+)/);
  const site = (headers = {}) => callerAt(`http://127.0.0.1:${port}`, headers);
  expect((await site().get("/v1/questions")).text).toBe("The rest of your site.");
  expect((await site().get("/reviews/v1/questions")).status).toBe(401);
  expect((await site().get("/reviews/openapi.json")).body.servers).toEqual([{ url: "/reviews" }]);
  const { body } = await site({ "x-forwarded-user": "p1" }).post(`/reviews/v1/questions/${id}/answers`, {
    text: "yes",
  });
  expect(body.question.decision).toMatchObject({ by: "p1", outcome: "approved" });
});

it("the example client asks and waits", async () => {
  const { hub, url, as } = await startServer();
  hub.on("question.asked", ({ question }) => hub.answer(question.id, { by: "p1", text: "fine by me" }));
  const env = { HANDRAISE_TOKEN: (await as("bot", "agent")).token };
  expect((await runNode([...TSX, resolve("examples/server/client.ts"), url], { cwd: tempFolder(), env })).stdout).toBe(
    "approved by p1\n",
  );
});

const lacksCurl = skipWithout(!spawnSync("curl", ["--version"]).error);

it.skipIf(lacksCurl)("the example script asks and lists (needs curl: apt-get install curl)", async () => {
  const { url } = await startServer();
  const env = { PATH: process.env.PATH, URL: url, HANDRAISE_TOKEN: ADMIN_TOKEN };
  const { stdout } = await promisify(execFile)("sh", ["-e", "examples/server/ask.sh"], { env });
  expect(stdout).toMatch(/\{"items":\[\{"id":"q\w+","status":"open","version":1,"message":"Deploy 4.18.2\?"/);
});
