import { generateKeyPairSync } from "node:crypto";
import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { openTeam } from "./support/team.js";
import { APP, actionsOf, CHANNEL, inputsOf, shownOn, teamsStandIn, teamsUser } from "./support/teams-stand-in.js";

const FORM = {
  type: "object",
  required: ["amount"],
  properties: {
    amount: { type: "number", title: "Amount", maximum: 500 },
    due: { type: "string", format: "date", title: "Due" },
    tags: { type: "array", title: "Tags", items: { enum: ["a,b", "c", "d"] }, uniqueItems: true },
  },
};

async function setUp(settings = {}) {
  const service = await teamsStandIn();
  const team = await openTeam({ channels: [{ ...service.settings, ...settings }] }, (id) => ({ teams: teamsUser(id) }));
  service.endpoint = `${team.url}/channels/teams/messages`;
  const click = (...what: Parameters<typeof service.click>) => service.send(service.click(...what));
  return { service, click, ...team };
}

test("only a token that is right in every part lets a click through", async () => {
  const { service, ask, settled } = await setUp();
  const { id } = await ask();
  const click = service.click("p1", service.to("p1")[0], "approved");
  const now = Math.floor(Date.now() / 1000);
  const [, claims] = (await service.sign()).split(".");
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey;
  const attempts = {
    "no token": [401, click, ""],
    unsigned: [401, click, `${Buffer.from('{"alg":"none"}').toString("base64url")}.${claims}.`],
    "another key": [401, click, await service.sign({}, { key })],
    "an unknown key": [401, click, await service.sign({}, { kid: "none" })],
    "another issuer": [401, click, await service.sign({ iss: "https://example.com" })],
    "another bot": [401, click, await service.sign({ aud: "another" })],
    expired: [401, click, await service.sign({ exp: now - 400 })],
    early: [401, click, await service.sign({ nbf: now + 400 })],
    "no expiry": [401, click, await service.sign({ exp: undefined })],
    "no service": [401, click, await service.sign({ serviceurl: undefined })],
    "another service": [403, { ...click, serviceUrl: `${click.serviceUrl}other` }],
    "a key that is not for Teams": [403, click, await service.sign({}, { kid: "other" })],
    "another kind of client": [403, { ...click, channelId: "directline" }],
    "another organisation": [403, { ...click, channelData: { tenant: { id: APP } } }],
    "no activity": [400, []],
    "too large": [413, { ...click, text: "x".repeat(1_100_000) }],
  } as const;
  for (const [what, [status, body, token]] of Object.entries(attempts))
    expect((await service.post(body, token)).status, what).toBe(status);
  await service.send({ ...click, value: { ...click.value, trigger: "automatic" } });
  expect((await settled(id)).answers).toEqual([]);
  await service.post(click, await service.sign({ exp: now - 200 }));
  expect((await settled(id)).decision?.by).toBe("p1");
});

test("the form is on the card, and a mistake in it leaves the card as it is", async () => {
  const { service, click, ask, settled } = await setUp();
  const { id } = await ask({ form: FORM });
  const [card] = service.to("p1");
  expect(await click("p1", card, "approved", { Amount: "900" })).toMatch(/amount.*500/i);
  await click("p1", card, "approved", { Amount: "90", Due: "2031-01-02", Tags: ["a,b", "d"], Comment: "Thanks" });
  const { decision } = await settled(id);
  expect(decision).toMatchObject({ text: "Thanks", data: { amount: 90, due: "2031-01-02", tags: ["a,b", "d"] } });
  expect([actionsOf(service.to("p1")[0].card), inputsOf(service.to("p1")[0].card)]).toEqual([[], []]);
});

test("a doubtful comment is confirmed only by its author, and only as it was written", async () => {
  const { service, click, ask, settled } = await setUp({ channel: CHANNEL });
  const { id } = await ask({ to: undefined });
  const [post] = service.messages;
  const Comment = "only if legal agrees";
  const asked = { ...post, card: await click("p1", post, "approved", { Comment }) };
  await click("p1", asked, "approved");
  await click("p1", asked, "I mean", { Comment: "do not pay yet" });
  expect((await settled(id)).status).toBe("open");
  const again = { ...post, card: await click("p1", asked, "approved") };
  await click("p2", again, "I mean");
  expect((await settled(id)).status).toBe("open");
  const latest = { ...post, card: await click("p1", again, "approved") };
  await click("p1", latest, "I mean");
  expect((await settled(id)).decision).toMatchObject({ by: "p1", outcome: "approved", text: Comment });
});

test("a grant comes only with an approval, and the card says what it allows", async () => {
  const { service, click, ask, hub } = await setUp();
  const refund = (amount: number) => ask({ kind: "refund", grants: true, content: { customer: "c1", amount } });
  const allow = { "If you approve": "Same customer, amount up to 80, for 7 days" };
  await refund(90);
  await click("p1", service.to("p1")[0], "rejected", { "If you approve": "Exactly this" });
  await refund(85);
  await click("p1", service.to("p1")[1], "approved");
  expect((await hub.grants.list()).items).toEqual([]);
  await refund(80);
  expect(shownOn(service.to("p1")[2].card)).toContain('customer is "c1" and amount is at most 80');
  await click("p1", service.to("p1")[2], "approved", allow);
  expect([(await refund(50)).decision?.source, (await refund(81)).status]).toEqual(["grant", "open"]);
});

test("many outcomes are a list, none is a text box, and an old client's Action.Submit counts", async () => {
  const { service, click, ask, settled } = await setUp();
  const many = await ask({ outcomes: [..."abcdefg"] });
  const free = await ask({ outcomes: undefined });
  const [list, box] = service.to("p1");
  expect(await click("p1", list, "Send")).toBe("Choose an outcome.");
  await click("p1", list, "Send", { Decision: "g" });
  const { value, ...activity } = service.click("p1", box, "Send", { "Your answer": "Blue" });
  await service.send({ ...activity, type: "message", name: undefined, value: value.action.data });
  expect([(await settled(many.id)).decision?.outcome, (await settled(free.id)).decision?.text]).toEqual(["g", "Blue"]);
});

test("in a channel a reply in the thread answers, unless it is edited or said to a colleague", async () => {
  const { service, ask, settled } = await setUp({ channel: CHANNEL });
  const { id } = await ask({ to: undefined });
  const reply = () => service.write("p2", "approved", service.messages[0]);
  const toColleague = reply();
  toColleague.entities.push({ type: "mention", text: "<at>p1</at>", mentioned: { id: "29:p1" } });
  await service.send(toColleague);
  await service.send({ ...reply(), type: "messageUpdate" });
  await service.send({ ...reply(), attachments: [{ contentType: "image/*" }] });
  expect((await settled(id)).answers).toEqual([]);
  await service.send(reply());
  expect((await settled(id)).decision).toMatchObject({ by: "p2", text: "approved" });
});

test("a card keeps indentation, fills in no date, and is never too large", async () => {
  const { service, ask, url } = await setUp();
  await ask({ content: "if x:\n  pay {{DATE(2031-01-02T03:04:05Z)}}" });
  const options = { enum: Array.from({ length: 100 }, (_, at) => `${at}${"x".repeat(100)}`) };
  const properties = Object.fromEntries([..."abcde"].map((key) => [key, options]));
  await ask({ content: '"{{DATE('.repeat(9000) });
  const { id } = await ask({ form: { type: "object", properties } });
  const [plain, long, huge] = service.to("p1").map(({ card }) => card);
  expect(plain.body[1].inlines.map(({ text }) => text)).toEqual([
    "if x:\n\u00a0\u00a0pay {",
    "{DATE(2031-01-02T03:04:05Z)}}",
  ]);
  expect(shownOn(long)).toContain("Cut short");
  expect(shownOn(huge)).toContain(`Answer it here:\n${url}/questions/${id}`);
});

test("a code links an account, whose chat is then used", async () => {
  const { service, hub, ask } = await setUp();
  await hub.people.put({ id: "p3", contacts: { teams: teamsUser("stranger") } });
  expect(await hub.questions.deliveries((await ask({ to: "p3" })).id)).toMatchObject([{ status: "unreachable" }]);
  await hub.people.put({ id: "p3", contacts: {} });
  await service.send(service.write("stranger", `link ${(await hub.channels.invite("p3")).code}`));
  await hub.idle();
  await ask({ to: "p3" });
  expect(service.to("stranger").map(({ card }) => shownOn(card))).toEqual([
    expect.stringContaining("linked to p3"),
    expect.stringContaining("Refund this order?"),
  ]);
});

test("it keeps its token until that is refused, and waits as long as a rate limit says", async () => {
  const { service, ask, clock } = await setUp();
  await ask({ to: ["p1", "p2"] });
  expect(service.signIns).toBe(1);
  service.token = "revoked";
  await ask();
  await clock.advance("5s");
  expect([service.signIns, service.messages.length]).toEqual([2, 3]);
  service.fault = () => new Response("", { status: 429, headers: { "retry-after": "40" } });
  await ask();
  service.fault = undefined;
  await clock.advance("39s");
  expect(service.messages).toHaveLength(3);
  await clock.advance("10s");
  expect(service.messages).toHaveLength(4);
});

test("the app's package names the bot, and has the icons that Teams asks for", async () => {
  const { url } = await setUp();
  const files = unzipSync(new Uint8Array(await (await fetch(`${url}/channels/teams/app.zip`)).arrayBuffer()));
  const manifest = JSON.parse(Buffer.from(files["manifest.json"]).toString());
  expect(manifest).toMatchObject({ id: APP, bots: [{ botId: APP, scopes: ["personal", "team"] }] });
  expect(Object.values<string>(manifest.icons).map((name) => Buffer.from(files[name]).readUInt32BE(16))).toEqual([
    192, 32,
  ]);
});

test.each([
  [{ clientSecret: "wrong" }, "Check appId, tenantId and clientSecret"],
  [{ channel: "19:other@thread.tacv2" }, "has to be installed there"],
])("the checks find %o", async (settings, problem) => {
  const { hub } = await setUp(settings);
  expect((await hub.channels.check()).filter(({ ok }) => !ok)).toMatchObject([
    { message: expect.stringContaining(problem) },
  ]);
});
