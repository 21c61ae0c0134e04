import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Annotation, interrupt, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { expect, it, onTestFinished, vi } from "vitest";
import { deferred } from "../../src/base/deferred.js";
import { withQuestions } from "../../src/integrations/langgraph/index.js";
import { startNode } from "../support/cli.js";
import { failure, openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { allQuestions, approve, opened, reject } from "./support.js";

// Each process spends most of its time loading LangGraph.
vi.setConfig({ testTimeout: 180_000 });

describeStores("LangGraph in several processes", ({ newStore }) => {
  async function setUp() {
    const env = { STORE: newStore(), CHECKPOINTS: newStore(), LEDGER: join(tempFolder(), "ledger") };
    const hub = await openHub({ store: env.STORE });
    const worker = (DIE_IN = "") => {
      const script = join(import.meta.dirname, "fixtures/publisher.mjs");
      const { child, printed, done } = startNode([script], { cwd: import.meta.dirname, env: { ...env, DIE_IN } });
      let count = 0;
      const send = (line) => child.stdin.write(`r${++count} ${line}\n`);
      const tell = async (line) => {
        send(line);
        return (await printed(new RegExp(`^r${count} (.*)\\.$`, "m")))[1];
      };
      return { send, tell, done };
    };
    return { hub, worker, ledger: () => readFileSync(env.LEDGER, "utf8").trim().split("\n") };
  }

  it("takes one branch once when two people answer together and two processes resume", async () => {
    const { hub, worker, ledger } = await setUp();
    const threads = Array.from({ length: 20 }, (_, index) => `t${index}`);
    const first = worker();
    await first.tell(`start ${threads.join(" ")}`);
    const second = worker();
    await second.tell("resumeAll");
    const resumes = [first, second].map(({ tell }) => tell(`resume ${[...threads, ...threads].join(" ")}`));
    const questions = await opened(hub, threads.length);
    const race = (question, index) =>
      (index % 2 ? [approve, reject] : [reject, approve]).map((act) => act(hub, question));
    await Promise.allSettled(questions.flatMap(race));
    expect(new Set((await Promise.all(resumes)).join(" ").split(" "))).toEqual(new Set(["completed"]));
    const expected = (await allQuestions(hub)).flatMap(({ metadata, decision }) =>
      ["draft", "review", decision.outcome === "approved" ? "publish" : "discard"].map(
        (step) => `${metadata.conversation} ${step}`,
      ),
    );
    expect([expected.length, ledger().sort()]).toEqual([60, expected.sort()]);
  });

  it("finishes with the one answer after being killed in each step", async () => {
    const { hub, worker, ledger } = await setUp();
    const dieOn = async ({ send, done }, line) => {
      send(line);
      expect((await done).code).toBeNull();
    };
    await dieOn(worker("draft"), "start t1");
    const second = worker("review");
    expect(await second.tell("resumeAll")).toBe("waiting");
    await approve(hub, (await opened(hub))[0]);
    await dieOn(second, "resume t1");
    await dieOn(worker("publish"), "resumeAll");
    const last = worker();
    expect([await last.tell("resumeAll"), await last.tell("resumeAll")]).toEqual(["completed", ""]);
    expect(ledger()).toEqual(["t1 draft", "t1 review", "t1 publish"]);
    expect(await allQuestions(hub)).toHaveLength(1);
  });
});

async function slowThread() {
  const hub = await openHub();
  const [began, mayEnd] = [deferred(), deferred()];
  const ran = [];
  const graph = new StateGraph(Annotation.Root({ approved: Annotation() }))
    .addNode("review", () => ({ approved: interrupt("Publish?") }))
    .addNode("render", async () => {
      if (ran.push("render") > 1) return;
      began.resolve();
      await mayEnd.promise;
    })
    .addNode("publish", () => void ran.push("publish"))
    .addEdge(START, "review")
    .addEdge("review", "render")
    .addEdge("render", "publish")
    .compile({ checkpointer: new MemorySaver() });
  const reviewed = withQuestions(hub, graph, { name: "article" });
  const config = { configurable: { thread_id: "t1" }, wait: false };
  await approve(hub, (await reviewed.invoke({ approved: false }, config)).questions[0]);
  vi.useFakeTimers({ toFake: ["Date", "setInterval", "clearInterval"] });
  onTestFinished(() => vi.useRealTimers());
  const first = reviewed.resume(config);
  await began.promise;
  return { first, ran, resume: () => reviewed.resume(config), letEnd: mayEnd.resolve };
}

it("keeps a thread through a step that lasts far longer than the lease", async () => {
  const { first, ran, resume, letEnd } = await slowThread();
  await vi.advanceTimersByTimeAsync(20 * 60_000);
  expect((await resume()).status).toBe("running");
  letEnd();
  expect([(await first).status, ran]).toEqual(["completed", ["render", "publish"]]);
});

it("takes a thread from a process that was frozen, which on waking starts no further step", async () => {
  const { first, ran, resume, letEnd } = await slowThread();
  vi.setSystemTime(Date.now() + 20 * 60_000);
  expect((await resume()).status).toBe("completed");
  letEnd();
  expect([(await failure(first)).code, ran]).toEqual(["aborted", ["render", "render", "publish"]]);
});
