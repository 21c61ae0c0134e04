import { once } from "node:events";
import { createServer as createHttpServer } from "node:http";
import { expect, it, onTestFinished } from "vitest";
import { z } from "zod";
import { connect, defineFlow } from "../../src/index.js";
import { createServer } from "../../src/server/index.js";
import { failure } from "../support/hubs.js";
import { ADMIN_TOKEN, REFUND, startServer } from "./support.js";

async function clients(...args: Parameters<typeof startServer>) {
  const served = await startServer(...args);
  const client = async (name: string, role: "agent" | "reviewer" | "admin") =>
    connect(served.url, { token: (await served.as(name, role)).token });
  return { ...served, bot: await client("bot", "agent"), p1: await client("p1", "reviewer"), client };
}

it("asks, answers and waits as a hub does, and only the asker gets the real values", async () => {
  const { bot, p1 } = await clients();
  const asked = await bot.ask({
    ...REFUND,
    content: { card: "4111111111111111", amount: 180 },
    sensitive: ["card"],
    form: z.object({ reason: z.string() }),
    deadline: new Date("2999-01-01T00:00:00Z"),
    attachments: [{ name: "reçu (1).txt", mediaType: "text/plain", data: "paid" }],
  });
  const waiting = bot.waitFor(asked.id);
  const seen = await p1.questions.get(asked.id.slice(0, 10));
  expect(JSON.stringify(seen)).not.toContain("4111");
  expect(seen.deadline).toBe("2999-01-01T00:00:00.000Z");
  const file = await p1.questions.attachment(seen.attachments[0].id);
  expect([file.name, file.mediaType, Buffer.from(file.data).toString()]).toEqual([
    "reçu (1).txt",
    "text/plain",
    "paid",
  ]);
  expect((await p1.questions.preview(asked.id, "not approved")).outcome).toBe("rejected");
  expect((await p1.questions.claim(asked.id, { by: "p2" })).claimedBy).toBe("p1");

  const edited = { ...(seen.content as object), amount: 120 };
  expect(await failure(p1.answer(asked.id, { outcome: "approved" }))).toMatchObject({ details: { field: "data" } });
  await p1.answer(asked.id, { by: "p2", outcome: "approved", edited, data: { reason: "late" } });
  expect((await waiting).decision).toMatchObject({ by: "p1", edited: { card: "4111111111111111", amount: 120 } });
  const late = await failure(p1.answer(asked.id, { outcome: "rejected" }));
  expect(late).toMatchObject({ name: "HandraiseError", code: "already_settled" });
  expect(late.details.question.decision.outcome).toBe("approved");
  expect((await bot.questions.history(asked.id)).map(({ type }) => type)).toContain("question.decided");
});

it("starts, retries and cancels runs", async () => {
  let tries = 0;
  const shaky = defineFlow("shaky").start("work", () => {
    if (++tries === 1) throw new Error("the bank is down");
    return "done";
  });
  const { bot } = await clients({ flows: [shaky] });
  const failed = await bot.start("shaky", { n: 1 }, { key: "k" });
  expect(failed).toMatchObject({ status: "failed", error: { message: "the bank is down" } });
  expect(await bot.runs.retry(failed.id)).toMatchObject({ status: "completed", output: "done" });
  expect((await bot.start("shaky", { n: 1 }, { key: "k" })).id).toBe(failed.id);
  expect(await bot.runs.state(failed.id)).toMatchObject({ n: 1 });
  expect((await bot.runs.list({ status: "completed" })).items).toHaveLength(1);
  expect((await failure(bot.runs.cancel(failed.id))).code).toBe("wrong_status");
});

it("manages and recalls lessons", async () => {
  const { bot, client } = await clients();
  const lead = await client("lead", "admin");
  const { id } = await lead.lessons.add({ text: "Cite a source.", kind: "memo" });
  expect((await lead.lessons.edit(id, { kind: null })).kind).toBeNull();
  expect(await bot.lessons.recall({ kind: "other" })).toMatchObject([{ id, origins: [] }]);
  await lead.lessons.retire(id);
  expect(await bot.lessons.recall()).toEqual([]);
});

it("keeps waiting through a restart of the server", async () => {
  const { hub, bot, server, url } = await clients();
  const { id } = await bot.ask(REFUND);
  const waiting = bot.waitFor(id);
  await bot.me();
  await server.close();
  await hub.answer(id, { by: "p1", outcome: "approved" });
  const again = createServer(hub, { adminToken: ADMIN_TOKEN });
  onTestFinished(() => again.close());
  await again.listen({ port: Number(new URL(url).port) });
  expect((await waiting).decision?.outcome).toBe("approved");
});

it("ends a wait on its timeout, its signal, a refusal and close", async () => {
  const { bot } = await clients();
  const { id } = await bot.ask(REFUND);
  expect((await failure(bot.waitFor(id, { timeout: 20 }))).code).toBe("timeout");
  expect((await failure(bot.waitFor(id, { signal: AbortSignal.abort() }))).code).toBe("aborted");
  expect((await failure(bot.waitFor("qnone"))).code).toBe("not_found");
  const waiting = failure(bot.waitFor(id));
  await bot.close();
  expect((await waiting).code).toBe("closed");
});

it("says what is wrong with an address or a token, without repeating the token", async () => {
  const other = createHttpServer((request, response) => {
    response.writeHead(request.method === "POST" ? 301 : 200, { location: "/" }).end("<html>");
  }).listen(0, "127.0.0.1");
  await once(other, "listening");
  const elsewhere = connect(`http://127.0.0.1:${(other.address() as { port: number }).port}`);
  expect((await failure(elsewhere.ask(REFUND))).message).toMatch(/status 301/);
  expect((await failure(elsewhere.me())).message).toMatch(/does not answer as Handraise/);
  await once(other.close(), "close");
  expect((await failure(elsewhere.me())).message).toMatch(/Cannot reach the server/);
  expect(() => connect("localhost:8000")).toThrow(/address must be like/);
  expect(() => connect("http://127.0.0.1", { token: "se\ncret" })).toThrow(/^The token is not plain text.$/);
});

it("gives a reviewer a code that links their own chat account, and nobody else's", async () => {
  const chat = { name: "chat", deliver() {}, invite: (code: string) => ({ instructions: `Send ${code}` }) };
  const { hub, p1 } = await clients({ channels: [chat] });
  for (const id of ["p1", "p2"]) await hub.people.put({ id });
  const { channel, code, instructions } = await p1.channels.invite("p1");
  expect([channel, instructions]).toEqual(["chat", `Send ${code}`]);
  await expect(p1.channels.invite("p2")).rejects.toMatchObject({ code: "forbidden" });
});
