import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { SpanStatusCode, trace } from "@opentelemetry/api";
import { expect, onTestFinished, test, vi } from "vitest";
import { agent, connect, defineFlow, defineTool } from "../../src/index.js";
import { fakeClock, scriptedModel } from "../../src/testing/index.js";
import { scene } from "../gating/support/scene.js";
import { ADMIN_TOKEN, REFUND, serveHub, startServer } from "../server/support.js";
import { openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { startSdk } from "./sdk.js";
import { TRACE_ID, TRACEPARENT } from "./support.js";

const MARKER = "tangerine";
const channels = [{ name: "pager", deliver: async () => {} }];
const refund = defineTool({
  name: "refund",
  description: "Refunds an order.",
  parameters: { type: "object", properties: { order: { type: "string" } } },
  approval: true,
  execute: () => `refunded ${MARKER}`,
});
const support = defineFlow("support").start("help", agent({ input: `Refund ${MARKER}`, tools: [refund] }));
const CALL = { calls: [{ name: "refund", args: { order: MARKER } }] };

const asCaller = <T>(name: string, work: () => Promise<T>) =>
  trace.getTracer("test").startActiveSpan(name, (span) => work().finally(() => span.end()));

describeStores("tracing", ({ newStore }) => {
  test("a run is one trace across a restart, with the whole wait and no content", async () => {
    const { all, named, parentOf, text } = startSdk();
    const options = { store: newStore(), clock: fakeClock(), flows: [support], channels };
    const first = await openHub({ ...options, model: scriptedModel([CALL]) });
    const run = await asCaller("asker", () => first.start(support));
    await first.idle();
    await first.close();
    await options.clock.advance("2h");
    const second = await openHub({ ...options, model: scriptedModel([`Done, ${MARKER}.`]) });
    await asCaller("approver", () => second.answer(run.questions[0].id, { by: "p1", outcome: "approved" }));
    await second.idle();

    const ours = all().filter(({ name }) => name !== "approver" && name !== "asker");
    expect(new Set(ours.map((span) => `${parentOf(span)?.name} > ${span.name}`))).toEqual(
      new Set([
        "asker > handraise.start support",
        "handraise.start support > handraise.step help",
        "handraise.step help > chat model",
        "handraise.step help > handraise.ask",
        "handraise.ask > handraise.deliver pager",
        "handraise.ask > handraise.wait",
        "handraise.step help > execute_tool refund",
        "handraise.start support > invoke_workflow support",
      ]),
    );
    expect(named("handraise.ask")).toHaveLength(1);
    expect(named("chat model")).toHaveLength(2);
    expect(named("handraise.wait")).toMatchObject([
      { duration: [7200, 0], attributes: { "handraise.decision.outcome": "approved" } },
    ]);
    expect(named("invoke_workflow support")).toMatchObject([{ duration: [7200, 0] }]);
    expect(text()).not.toContain(MARKER);
  });

  test("questions that share a commit keep their own traces", async () => {
    const { named, parentOf } = startSdk();
    const hub = await openHub({ store: newStore(), channels });
    const kinds = ["a", "b", "c"];
    await Promise.all(kinds.map((kind) => asCaller(kind, () => hub.ask({ ...REFUND, kind }))));
    await hub.idle();
    const asks = named("handraise.deliver pager").map(parentOf);
    const pairs = asks.map((ask) => `${ask.attributes["handraise.question.kind"]}${parentOf(ask).name}`);
    expect(pairs.sort()).toEqual(["aa", "bb", "cc"]);
  });
});

test("a request's traceparent is followed, the client sends one, and a malformed or unsampled one does no harm", async () => {
  const { named, parentOf } = startSdk();
  const { admin, url } = await startServer();
  const ask = (traceparent: string) => admin.send("POST", "/v1/questions", REFUND, { traceparent, tracestate: "a=1" });
  for (const header of [TRACEPARENT, "nonsense", TRACEPARENT.replace(/01$/, "00")])
    expect((await ask(header)).body.status).toBe("open");
  const client = connect(url, { token: ADMIN_TOKEN });
  await asCaller("asker", () => client.ask(REFUND));
  const [followed, alone, sent, ...others] = named("handraise.ask");
  expect(followed.spanContext().traceId).toBe(TRACE_ID);
  expect(followed.spanContext().traceState?.get("a")).toBe("1");
  expect(alone.parentSpanContext).toBeUndefined();
  expect(parentOf(sent)?.name).toBe("asker");
  expect(others).toEqual([]);
});

test("a failure is marked without its message", async () => {
  const { named, text } = startSdk();
  const broken = defineFlow("broken").start("work", () => Promise.reject(new TypeError(MARKER)));
  await (await openHub()).start(broken);
  const status = { code: SpanStatusCode.ERROR };
  expect(named("handraise.step work")).toMatchObject([{ status, attributes: { "error.type": "TypeError" } }]);
  expect(named("invoke_workflow broken")).toMatchObject([{ status }]);
  expect(text()).not.toContain(MARKER);
});

test("content is there when asked for, with its masks, also of a question from before tracing", async () => {
  const hub = await openHub();
  const { id } = await hub.ask({ ...REFUND, content: { order: MARKER, card: "4111-0000" }, sensitive: ["card"] });
  const { named, text } = startSdk();
  vi.stubEnv("HANDRAISE_TRACE_CONTENT", "true");
  onTestFinished(() => void vi.unstubAllEnvs());
  await hub.answer(id, { by: "p1", outcome: "rejected" });
  expect(named("handraise.wait")).toMatchObject([{ status: { code: SpanStatusCode.UNSET } }]);
  expect(text()).toContain(MARKER);
  expect(text()).not.toContain("4111-0000");
});

test("a call through the gateway joins the trace in its _meta", async () => {
  const { named, parentOf } = startSdk();
  const { hub, upstream } = await scene();
  const [command, ...args] = upstream();
  await hub.rules.set([{ action: "allow" }]);
  const { url, admin } = await serveHub(hub, { upstreams: { bank: { command, args } } });
  const client = new Client({ name: "test", version: "1" });
  onTestFinished(() => client.close());
  const requestInit = { headers: admin.headers };
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/mcp/bank`), { requestInit }));
  await client.callTool({ name: "env", _meta: { traceparent: TRACEPARENT } });
  const call = parentOf(named("handraise.ask")[0]);
  expect([call?.name, call?.spanContext().traceId]).toEqual(["tools/call env", TRACE_ID]);
});

test("an agent's reply to a reviewer, and the drawing of a lesson, are under their question", async () => {
  const { named, parentOf } = startSdk();
  const humanFeedback = { ...REFUND, learn: true };
  const letter = defineFlow("letter").start("draft", agent({ input: "Write." }), { humanFeedback });
  const hub = await openHub({ flows: [letter], model: scriptedModel(["Dear customer", "It is late."]) });
  const [{ id }] = (await hub.start(letter)).questions;
  await hub.questions.comment(id, { by: "p1", text: "Why now?" });
  await hub.idle();
  const other = await openHub({ model: scriptedModel(['{"lessons":[]}']) });
  const asked = await other.ask({ ...REFUND, kind: "refund", learn: true });
  await other.answer(asked.id, { by: "p1", outcome: "rejected", text: "Always quote the order's number." });
  await other.idle();
  const questions = named("chat model").map((span) => parentOf(span)?.attributes["handraise.question.id"]);
  expect(questions).toEqual([undefined, id, asked.id]);
});
