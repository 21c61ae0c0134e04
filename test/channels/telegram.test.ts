import { expect, test } from "vitest";
import { telegram } from "../../src/channels/index.js";
import type { HubOptions } from "../../src/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { openTeam, REFUND } from "./support/team.js";
import { buttonsOf, GROUP, telegramStandIn, telegramUser } from "./support/telegram-stand-in.js";

async function setUp(options: HubOptions = {}, settings = {}) {
  const bot = await telegramStandIn();
  const channels = [telegram({ ...bot.settings, ...settings })];
  const team = await openTeam({ ...options, channels }, (id) => ({ telegram: String(telegramUser(id)) }));
  await team.hub.channels.start();
  /** Gives the last message to that person, once the update has been dealt with. */
  const act = async (person: string, update: object) => {
    await bot.send(update);
    await team.hub.idle();
    return bot.to(person).at(-1);
  };
  return { bot, act, ...team };
}

test("a one-time code links an account once, and keeps the person's other contacts", async () => {
  const { bot, act, hub, ask } = await setUp();
  await hub.people.put({ id: "p3", contacts: { email: "p3@example.com" } });
  const { code, url } = await hub.channels.invite("p3");
  expect(url).toBe(`https://t.me/reviews_bot?start=${code}`);
  expect(code).toMatch(/^[\w-]{22,64}$/);
  expect((await act("stranger", bot.write("stranger", "/start"))).text).toContain("(999)");
  expect((await act("stranger", bot.write("stranger", `/start ${code}`))).text).toContain("linked to p3");
  expect((await act("p2", bot.write("p2", `/start ${code}`))).text).toContain("wrong, used or expired");
  expect((await hub.people.get("p3")).contacts).toEqual({ email: "p3@example.com", telegram: "999" });
  expect(JSON.stringify(await hub.audit.list())).not.toContain(code);
  await ask({ to: "p3" });
  expect(bot.to("stranger").at(-1).text).toContain(REFUND.message);
});

test("a code is no use late, after a deactivation, in a group, or from someone else's account", async () => {
  const { bot, act, hub, clock } = await setUp({}, { chat: GROUP });
  await hub.people.put({ id: "p3" });
  const use = async (person: string, { code }, under?) =>
    (await act(person, bot.write(person, `/start ${code}`, under)))?.text;
  expect(await use("stranger", await hub.channels.invite("p3"), { chat_id: GROUP })).toBeUndefined();
  const late = await hub.channels.invite("p3");
  await clock.advance("16m");
  expect(await use("stranger", late)).toContain("expired");
  expect(await use("p1", await hub.channels.invite("p3"))).toContain("linked to someone else");
  const revoked = await hub.channels.invite("p3");
  await hub.people.deactivate("p3");
  await expect(hub.channels.invite("p3")).rejects.toThrow("deactivated");
  await hub.people.put({ id: "p3", active: true });
  expect(await use("stranger", revoked)).toContain("expired");
  expect((await hub.people.get("p3")).contacts).toEqual({});
  await expect(hub.channels.invite("p1", { channel: "slack" })).rejects.toThrow("These do: telegram.");
});

test("a tenant's person links and answers in that tenant alone", async () => {
  const { bot, act, hub } = await setUp();
  const acme = hub.tenant("acme");
  await acme.people.put({ id: "p1" });
  await act("stranger", bot.write("stranger", `/start ${(await acme.channels.invite("p1")).code}`));
  expect((await hub.people.get("p1")).contacts.telegram).toBe("101");
  expect((await act("stranger", bot.write("stranger", "hello"))).text).toContain("is linked to p1");
  const { id } = await acme.ask({ ...REFUND, to: "p1" });
  await hub.idle();
  const card = bot.to("stranger").at(-1);
  expect(await bot.send(bot.press("p1", card, "rejected"))).toContain("not on the roster");
  await bot.send(bot.press("stranger", card, "approved"));
  expect((await acme.questions.get(id)).decision).toMatchObject({ by: "p1", outcome: "approved" });
});

test("a grant is described before it is given, and then decides", async () => {
  const { bot, act, ask, hub } = await setUp();
  const refund = (amount: number) => ask({ kind: "refund", grants: true, content: { customer: "c1", amount } });
  await refund(80);
  const offer = await act("p1", bot.press("p1", bot.to("p1")[0], "Allow more"));
  expect(offer.text).toContain('customer is "c1" and amount is at most 80');
  expect((await hub.grants.list()).items).toEqual([]);
  await act("p1", bot.press("p1", offer, "3. Same customer"));
  expect(bot.to("p1").flatMap(buttonsOf)).toEqual([]);
  expect([(await refund(50)).decision?.source, (await refund(81)).status]).toEqual(["grant", "open"]);
});

test("a button that asks for changes asks what they are", async () => {
  const { bot, act, ask, settled } = await setUp();
  const { id } = await ask({ outcomes: ["approved", { name: "revise", means: "revise" }] });
  const prompt = await act("p1", bot.press("p1", bot.to("p1")[0], "revise"));
  expect((await settled(id)).status).toBe("open");
  await act("p1", bot.write("p1", "Yes, but refund half", prompt));
  expect((await settled(id)).decision).toMatchObject({ outcome: "revise", text: "Yes, but refund half" });
});

test("an approval that only a model sees is offered back as a button", async () => {
  const model = scriptedModel(() => JSON.stringify({ outcome: "approved" }));
  const { bot, act, ask, settled } = await setUp({ model, modelApprovals: "confirm" });
  const { id } = await ask();
  const asked = await act("p1", bot.write("p1", "let the money flow", bot.to("p1")[0]));
  expect((await settled(id)).status).toBe("open");
  await act("p1", bot.press("p1", asked, 'I mean "approved"'));
  expect((await settled(id)).decision?.outcome).toBe("approved");
});

test("words that are loose, edited, forwarded or a caption decide nothing, but can suspend a vote", async () => {
  const { bot, act, ask, settled } = await setUp();
  const { id } = await ask({ to: ["p1", "p2"], quorum: 2 });
  const [card] = bot.to("p1");
  await act("p1", bot.write("p1", "approved"));
  await act("p1", { edited_message: bot.write("p1", "approved", card).message });
  await act("p1", bot.write("p1", "approved", card, { forward_origin: {} }));
  await act("p1", bot.write("p1", undefined, card, { caption: "approved" }));
  expect((await settled(id)).answers).toEqual([]);
  await act("p1", bot.press("p1", card, "approved"));
  expect((await act("p1", bot.write("p1", "stop, wrong invoice"))).text).toContain("suspended");
  await act("p2", bot.press("p2", bot.to("p2")[0], "approved"));
  expect((await settled(id)).status).toBe("open");
});

test("data that no button has decides nothing, and does not stop the polling", async () => {
  const { bot, ask, settled } = await setUp();
  const { id } = await ask();
  const press = () => bot.press("p1", bot.to("p1")[0], "approved").callback_query;
  for (const data of ["", "x", `outcome:7:0:${id}`, `grant:0:0:${id}`, `outcome:0:9:${id}`, "outcome:0:0:qnone"])
    expect(await bot.send({ callback_query: { ...press(), data } })).toBeTruthy();
  await bot.send({ poll: {} });
  expect((await settled(id)).answers).toEqual([]);
});

test("a card that was sent again after a correction closes too, and an old press is answered in a message", async () => {
  const { bot, act, ask, hub } = await setUp();
  const { id } = await ask();
  await hub.questions.comment(id, { by: "agent", role: "asker", text: "CORRECTION: 1800" });
  const newer = await act("p1", bot.press("p1", bot.to("p1")[0], "approved"));
  bot.arePressesOld = true;
  expect((await act("p1", bot.press("p1", newer, "approved"))).text).toBe('Decided as "approved" by p1.');
  expect(bot.to("p1").flatMap(buttonsOf)).toEqual([]);
});

test("the shared chat gets what anyone may answer, with mentions, commands and links made inert", async () => {
  const { bot, ask, settled } = await setUp({}, { chat: GROUP });
  const { id } = await ask({ to: undefined, message: "😀 Ask @everyone_here?", content: "/start evil.example" });
  const [card] = bot.messages;
  const inert = card.entities
    .filter(({ type }) => type === "pre")
    .map((one) => card.text.substr(one.offset, one.length));
  expect([card.chat_id, inert]).toEqual([GROUP, ["😀 Ask @everyone_here?", "/start evil.example"]]);
  await bot.send(bot.write("p2", "rejected", card));
  expect((await settled(id)).decision).toMatchObject({ by: "p2", outcome: "rejected" });
});

test("the largest question fits, open and closed, and a form leads to the inbox", async () => {
  const { bot, ask, hub, url } = await setUp();
  const long = "😀\u200b".repeat(1500);
  const outcomes = Array.from({ length: 120 }, (_, at) => `${at} ${"é".repeat(90)}`);
  const { id } = await ask({ message: long, content: long, outcomes });
  await hub.withdraw(id, { reason: long.slice(0, 900) });
  const form = await ask({ form: { type: "object", properties: { sum: { type: "number" } }, required: ["sum"] } });
  const [closed, withForm] = bot.to("p1");
  expect(closed.text).toMatch(/Cut short.*Withdrawn/s);
  expect(withForm.text).toContain(`${url}/questions/${form.id}`);
  expect(buttonsOf(withForm).map(({ text }) => text)).toEqual(["rejected"]);
});

test("it waits as long as a rate limit says, and gives up on someone who has blocked the bot", async () => {
  const { bot, ask, hub, clock } = await setUp();
  bot.fault = (method) =>
    method === "sendMessage" ? bot.refuse(429, "Too Many Requests", { retry_after: 40 }) : undefined;
  await ask();
  bot.fault = undefined;
  await clock.advance("39s");
  expect(bot.messages).toEqual([]);
  await clock.advance("10s");
  expect(bot.messages).toHaveLength(1);
  bot.blocked.push(102);
  expect(await hub.questions.deliveries((await ask({ to: "p2" })).id)).toMatchObject([{ status: "unreachable" }]);
});

test("the checks find a wrong token, a webhook and a wrong chat", async () => {
  const bot = await telegramStandIn();
  bot.webhook = "https://example.com/hook";
  const channels = [
    { ...bot.settings, chat: 5 },
    { ...bot.settings, botToken: "7001:wrong" },
  ];
  const failed = (await (await openTeam({ channels })).hub.channels.check()).filter(({ ok }) => !ok);
  expect(failed.map(({ message }) => message).join("\n")).toMatch(/has a webhook.*chat not found.*Check botToken/s);
});

test("a yes does not count if the no that followed it has waited beside it", async () => {
  const { bot, ask, settled } = await setUp();
  const { id } = await ask();
  const [card] = bot.to("p1");
  await Promise.all(
    ["approved", "wait, is this the right order?"].map((text) => bot.send(bot.write("p1", text, card))),
  );
  expect((await settled(id)).status).toBe("open");
});

test("words under a digest stop the deadlines of its questions from approving", async () => {
  const { bot, act, ask, hub, clock, settled } = await setUp();
  const terms = { deadline: "2d", onExpiry: "approved", priority: "low" };
  const questions = [await ask(terms), await ask(terms)];
  await clock.advance("1d");
  await hub.idle();
  expect(bot.to("p1")).toHaveLength(1);
  await act("p1", bot.write("p1", "do not pay these"));
  await clock.advance("2d");
  for (const { id } of questions) expect((await settled(id)).status).toBe("expired");
});
