import { PassThrough } from "node:stream";
import { expect, test } from "vitest";
import { FULL, openCard } from "../../src/channels/slack/cards.js";
import { questionCard } from "../../src/channels/teams/cards.js";
import { card } from "../../src/channels/telegram/messages.js";
import { terminalChannel } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { callerAt, REFUND, startServer } from "../server/support.js";
import { cli } from "../support/cli.js";
import { failure, openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { startWithProvider } from "./provider.js";

const ACCOUNTS = { a1: { email: "p1@example.com", email_verified: true, groups: ["staff"] } };
const GRAVE = { ...REFUND, kind: "refund", content: { amount: 80 }, signedInWithin: "10m" };
const APPROVE = { outcome: "approved" };

describeStores("a question that needs a recent sign-in", ({ newStore }) => {
  test("is answered by a fresh session from the provider, and by nothing else", async () => {
    const clock = fakeClock();
    const { hub, server, url, as, stranger, signIn } = await startWithProvider(
      ACCOUNTS,
      {},
      { store: newStore(), clock },
    );
    const stale = await signIn("a1", "?fresh=true");
    await clock.advance("11m");
    const { id } = await hub.ask(GRAVE);
    const by = "p1@example.com";
    const token = await as(by, "admin");
    const sessionFrom = async (secret: object) => {
      const { headers } = await stranger.post("/v1/sessions", secret);
      return callerAt(url, { cookie: headers.getSetCookie()[0].split(";")[0] });
    };
    const code = (await server.tokens.link({ for: by, role: "admin" })).url.split("#")[1];
    const path = `/v1/questions/${id}/answers`;
    for (const caller of [stale, token, await sessionFrom({ code }), await sessionFrom({ token: token.token })]) {
      for (const body of [APPROVE, { outcome: "rejected" }, { text: "yes" }])
        expect((await caller.post(path, body)).body.detail).toContain("only in the inbox");
    }
    expect(await failure(hub.answer(id, { by, ...APPROVE, channel: "inbox" }))).toMatchObject({ code: "forbidden" });

    const fresh = await signIn("a1", "?fresh=true");
    expect((await fresh.post(path, APPROVE)).body.question.decision).toMatchObject({
      outcome: "approved",
      channel: "inbox",
      answers: [{ by, signedInAt: fresh.me.signedInAt }],
    });
  });
});

test("your own login can say when someone signed in", async () => {
  const authenticate = ({ headers }: Request) => ({
    id: "p1",
    role: "reviewer" as const,
    signedInAt: new Date(Date.now() - Number(headers.get("x-age"))),
  });
  const { hub, url } = await startServer({}, { authenticate });
  const path = `/v1/questions/${(await hub.ask(GRAVE)).id}/answers`;
  expect((await callerAt(url, { "x-age": "700000" }).post(path, APPROVE)).status).toBe(403);
  expect((await callerAt(url, { "x-age": "1000" }).post(path, APPROVE)).body.status).toBe("decided");
});

test("no grant, allowing rule, deadline or earlier key approves it, and a rule may still refuse it", async () => {
  const clock = fakeClock();
  const hub = await openHub({ clock });
  const ordinary = { ...GRAVE, signedInWithin: undefined, grants: true };
  await hub.answer((await hub.ask({ ...ordinary, key: "k" })).id, { by: "p1", ...APPROVE, grant: { for: "1d" } });
  expect((await hub.ask(ordinary)).decision?.source).toBe("grant");
  expect((await hub.ask({ ...GRAVE, grants: true })).status).toBe("open");
  expect(await failure(hub.ask({ ...GRAVE, key: "k" }))).toMatchObject({ code: "key_conflict" });

  await hub.rules.set([{ action: "allow" }, { kind: "never", action: "refuse" }]);
  expect((await hub.ask({ ...GRAVE, kind: "never" })).decision?.outcome).toBe("rejected");
  const approving = await hub.ask({ ...GRAVE, deadline: "1h", onExpiry: "approved" });
  const rejecting = await hub.ask({ ...GRAVE, deadline: "1h", onExpiry: "rejected" });
  await clock.advance("2h");
  expect((await hub.questions.get(approving.id)).status).toBe("expired");
  expect((await hub.questions.get(rejecting.id)).decision?.outcome).toBe("rejected");
});

test("a rule demands it of a question that matches, cannot be judged or is edited to match, and never relaxes it", async () => {
  const hub = await openHub();
  const ask = (content: object, more = {}) => hub.ask({ ...REFUND, content, ...more });
  const before = await ask({ amount: 900 }, { key: "k" });
  await hub.rules.set([
    { name: "large", when: "content.amount > 500", action: "ask", signedInWithin: "5m" },
    { action: "ask", to: ["p1"] },
  ]);
  expect((await ask({ amount: 900 }, { key: "k" })).id).toBe(before.id);
  expect((await ask({ amount: 900 }, { signedInWithin: "1h" })).signedInWithin).toBe(300_000);
  expect((await ask({ amount: 900 }, { signedInWithin: "1m" })).signedInWithin).toBe(60_000);
  expect((await ask({ sum: 900 })).signedInWithin).toBe(300_000);
  const small = await ask({ amount: 9 });
  expect(small).not.toHaveProperty("signedInWithin");
  const edit = hub.answer(small.id, { by: "p1", ...APPROVE, edited: { amount: 900 } });
  expect((await failure(edit)).message).toContain('"large" needs a more recent sign-in');
});

test("a card leads to the inbox, and has nothing to answer with", async () => {
  const question = await (await openHub()).ask(GRAVE);
  const url = "https://reviews.example.com";
  for (const drawn of [openCard(question, null, url, FULL), questionCard(question, {}, url), card(question, {}, url)]) {
    const text = JSON.stringify(drawn);
    expect(text).toContain("only in the inbox");
    expect(text).toContain(`${url}/questions/${question.id}`);
    expect(text).not.toContain("approved");
  }
});

test("a terminal and the command lead to the inbox, and take no answer", async () => {
  const [input, output] = [new PassThrough().end("approved\n"), new PassThrough()];
  const hub = await openHub({ channels: [terminalChannel({ person: "p1", input, output })] });
  const { id } = await hub.ask(GRAVE);
  await hub.idle();
  expect(String(output.read())).toContain("Answer it in the inbox");
  expect((await hub.questions.get(id)).status).toBe("open");
  const asked = await cli(["ask", "Go?", "--signed-in-within", "10m", "--no-wait"], { cwd: tempFolder() });
  expect(asked.stderr).toContain("sign in to the inbox");
});
