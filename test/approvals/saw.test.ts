import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { printable } from "../../src/base/printable.js";
import { briefing } from "../../src/channels/index.js";
import { connect, promptChannel } from "../../src/index.js";
import { fakeClock } from "../../src/testing/fake-clock.js";
import { gistOf } from "../../web/questions/wording.js";
import { startServer } from "../server/support.js";
import { openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { CORRECTION, HIDDEN, HIDDEN_SHOWN, REAL } from "./saw-support.js";

const PAY = { message: "Pay?", content: { amount: 9000 }, outcomes: ["approved", "rejected"] };
const OUT_OF_DATE = { code: "out_of_date" };

describe("invisible characters", () => {
  test.each([
    [HIDDEN, HIDDEN_SHOWN],
    ["pay\u00adpal \ufeff\u3164\u2028", "pay\\u00adpal \\ufeff\\u3164\\u2028"],
    ["rm\u200e -rf a\u200db\u200cc", "rm\\u200e -rf a\\u200db\\u200cc"],
    ["9\ufe0f00", "9\\ufe0f00"],
    ["שלם 900\u200f000", "שלם 900\\u200f000"],
    ["שלום pay \u200f900 \u200f000", "שלום pay \\u200f900 \\u200f000"],
    ["می\u200c\u200cخواهم", "می\\u200c\\u200cخواهم"],
    ["😀\ufe01\ufe02", "😀\\ufe01\\ufe02"],
    ["🏴\u{e006e}\u{e006f}", "🏴\\udb40\\udc6e\\udb40\\udc6f"],
  ])("are written out in %j", (text, shown) => expect(printable(text)).toBe(shown));

  test.each(Object.entries(REAL))("stay as they are in %s", (_, text) => expect(printable(text)).toBe(text));

  test("never survive among Latin letters and digits, and nothing else is changed", () => {
    const invisible = [..."\u200b\u200c\u200d\u200e\u200f\u061c\u2060\u202e\u2067\ufe0f\u034f\u180e\u{e0100}\u001b"];
    const text = fc.string({ unit: fc.constantFrom(...invisible, ..."a1 .,#"), maxLength: 30 });
    const check = (given: string) => {
      expect(printable(given)).toMatch(/^[ -~]*$/);
      expect(JSON.parse(`"${printable(given)}"`)).toBe(given);
    };
    fc.assert(fc.property(text, check), { seed: 13 });
  });

  test("of direction are all escaped once a text has thousands", () => {
    const word = "שלום\u200f ";
    expect(printable(word.repeat(2001))).toBe(`${word.repeat(2000)}שלום\\u200f `);
  });

  test("in a command include a space that is none, and a carriage return", async () => {
    const hub = await openHub();
    const shown = async (contentType: "shell" | "text") =>
      briefing(await hub.ask({ ...PAY, content: "rm a\u00a0b\r\n", contentType })).content?.text;
    expect(await shown("shell")).toBe("rm a\\u00a0b\\u000d\n");
    expect(await shown("text")).toBe("rm a\u00a0b\n");
  });
});

test("the inbox's list drops marks only from Markdown", () => {
  expect([true, false].map((isMarkdown) => gistOf("> 500 `id`", isMarkdown))).toEqual(["500 id", "> 500 `id`"]);
});

test("a musical symbol that takes no room is written out", async () => {
  const hub = await openHub();
  expect(briefing(await hub.ask({ ...PAY, content: "a\u{1d159}b" })).content?.text).toBe("a\\ud834\\udd59b");
});

test("a briefing has the content, all that was said in its order, and the deadline, with secrets masked", async () => {
  const hub = await openHub({ clock: fakeClock() });
  const content = { amount: 9000, iban: "XX00SECRET" };
  const asked = { ...PAY, content, sensitive: ["iban"], to: ["p1", "p2"], quorum: 2, deadline: "1h" };
  const { id } = await hub.ask(asked);
  await hub.answer(id, { by: "p1", outcome: "approved", text: "only for 50%" });
  await hub.questions.handOver(id, { by: "p2", to: "p3", note: "Is XX00SECRET theirs?" });
  await hub.questions.comment(id, CORRECTION);
  const brief = briefing(await hub.questions.get(id), { person: "p3", since: 2 });
  expect(brief.remarks.map(({ heading, text, isNew }) => [heading, text, isNew])).toEqual([
    ['p1 voted "approved" (no longer counts)', "only for 50%", false],
    ["p2 wrote", "Is •••••• theirs?", true],
    ["As the asker, agent wrote", CORRECTION.text, true],
  ]);
  expect(brief).toMatchObject({ version: 4, content: { type: "data", text: expect.stringContaining("9000") } });
  expect(brief.facts.map(({ about }) => about)).toEqual(["deadline", "quorum", "assignment"]);
  expect(JSON.stringify(brief)).not.toContain("SECRET");
});

describeStores("an answer that names its version", ({ newStore }) => {
  const open = () => openHub({ store: newStore() });

  test("is refused after a correction, stays on record, and is taken on the new version", async () => {
    const hub = await open();
    const { id, version } = await hub.ask(PAY);
    await hub.questions.comment(id, CORRECTION);
    for (const given of [{ outcome: "approved", text: "thanks" }, { text: "looks good" }]) {
      await expect(hub.answer(id, { by: "p1", version, ...given })).rejects.toMatchObject({
        ...OUT_OF_DATE,
        details: { question: { status: "open", version: 2, comments: [{ text: CORRECTION.text }] } },
      });
    }
    const refused = (await hub.audit.list({ type: "answer.refused" })).items;
    expect(refused.map(({ data }) => data.text).sort()).toEqual(["looks good", "thanks"]);
    const { question } = await hub.answer(id, { by: "p1", outcome: "approved", version: 2 });
    expect(question.decision).toMatchObject({ outcome: "approved", answers: [{ saw: 2 }] });
  });

  test("is outdated by another's words, and not by a bare vote or its author's own words", async () => {
    const hub = await open();
    const { id, version } = await hub.ask({ ...PAY, quorum: 4 });
    const vote = (by: string, text?: string) => hub.answer(id, { by, outcome: "approved", text, version });
    await Promise.all([vote("p1"), vote("p2", "Approved")]);
    await hub.questions.comment(id, { by: "p3", text: "Is it the right invoice?" });
    expect((await vote("p3", "only for 50%")).status).toBe("recorded");
    await expect(vote("p4")).rejects.toMatchObject(OUT_OF_DATE);
    await expect(hub.answer(id, { by: "p4", outcome: "approved", version: 4 })).rejects.toMatchObject(OUT_OF_DATE);
  });
});

test("a rejection counts on any version, and so does an answer that names none", async () => {
  const hub = await openHub();
  for (const given of [{ outcome: "rejected", version: 1 }, { outcome: "approved" }]) {
    const { id } = await hub.ask(PAY);
    await hub.questions.comment(id, CORRECTION);
    expect((await hub.answer(id, { by: "p1", ...given })).status).toBe("decided");
  }
});

test.each([2, -1, 1.5, "1"])("version %j of a new question is refused", async (version) => {
  const hub = await openHub();
  const { id } = await hub.ask(PAY);
  await expect(hub.answer(id, { by: "p1", outcome: "approved", version: version as number })).rejects.toMatchObject({
    code: "invalid_answer",
    details: { field: "version" },
  });
});

test("the typed client names a version over HTTP", async () => {
  const { hub, server, url } = await startServer();
  const client = connect(url, { token: (await server.tokens.create({ for: "p1", role: "reviewer" })).token });
  const { id } = await hub.ask(PAY);
  const { version } = await client.questions.get(id);
  await hub.questions.comment(id, CORRECTION);
  await expect(client.answer(id, { outcome: "approved", version })).rejects.toMatchObject({
    ...OUT_OF_DATE,
    details: { question: { version: 2 } },
  });
  expect((await client.answer(id, { outcome: "approved", version: 2 })).status).toBe("decided");
});

test("a user's own channel names the version of its briefing", async () => {
  let approve = async (): Promise<unknown> => undefined;
  const hub = await openHub({
    channels: [
      {
        name: "pager",
        deliver({ question, answer }) {
          approve = () => answer({ outcome: "approved", version: briefing(question).version });
        },
      },
    ],
  });
  const { id } = await hub.ask(PAY);
  await hub.idle();
  await hub.questions.comment(id, CORRECTION);
  await expect(approve()).rejects.toMatchObject(OUT_OF_DATE);
});

test("a prompt function is asked again, with what was said while it waited", async () => {
  const tasks: string[] = [];
  const prompt = promptChannel(async ({ task }) => {
    if (tasks.push(task) === 1) await hub.questions.comment((await hub.questions.list()).items[0].id, CORRECTION);
    return tasks.length === 1 ? "approved" : "rejected";
  });
  const hub = await openHub({ channels: [prompt] });
  const { decision } = await hub.waitFor((await hub.ask(PAY)).id);
  expect([decision?.outcome, tasks]).toEqual(["rejected", ["Pay?", expect.stringContaining(CORRECTION.text)]]);
});
