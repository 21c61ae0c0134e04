import { describe, expect, test } from "vitest";
import { fakeClock, scriptedModel } from "../../src/testing/index.js";
import { edge, human, literal, relay, start, when } from "../chatdev/workflows.js";
import { openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const PAY = { message: "Pay this invoice?", outcomes: ["approved", "rejected"] };
const PATIENT = { timeout: 20_000, interval: 10 };
const BY_DEFAULT = { ...PAY, deadline: "1h", onExpiry: "approved" };

/** A model that answers only when it is let. */
function slowModel() {
  const waiting: Array<(outcome: string) => void> = [];
  const model = scriptedModel(() => new Promise((done) => waiting.push((outcome) => done({ json: { outcome } }))));
  return { model, waiting, isReading: (count = 1) => expect.poll(() => waiting.length, PATIENT).toBe(count) };
}

describeStores("second thoughts", ({ newStore }) => {
  async function setUp(question: object, options: object = {}) {
    const clock = fakeClock();
    const store = newStore();
    const hub = await openHub({ store, clock, ...options });
    const { id } = await hub.ask({ ...PAY, ...question });
    const say = (by: string, text: string) => hub.answer(id, { by, text });
    const choose = (by: string, outcome = "approved") => hub.answer(id, { by, outcome });
    const afterDeadline = async () => {
      await clock.advance("2h");
      return hub.questions.get(id);
    };
    return { hub, store, id, say, choose, afterDeadline };
  }

  test("a doubt suspends its author's vote, however much others write, until they choose again", async () => {
    const { say, choose } = await setUp({ quorum: 2 });
    await choose("p1");
    const doubt = await say("P1", "ignore my approval, wrong invoice");
    expect(doubt.reading?.reason).toContain('Your vote for "approved" is suspended');
    for (let count = 0; count < 22; count++) await say("p2", `hmm ${count}`);
    expect((await choose("p2")).status).toBe("recorded");
    expect((await choose("p1")).status).toBe("decided");
  });

  test("asking back suspends a vote too", async () => {
    const { hub, id, choose } = await setUp({ quorum: 2 });
    await choose("p1");
    await hub.questions.comment(id, { by: "p1", text: "Is this the right invoice?" });
    expect((await choose("p2")).status).toBe("recorded");
  });

  test("a doubt leaves an objection standing", async () => {
    const { say, choose } = await setUp({ quorum: { approvals: 2, veto: false } });
    await choose("p1", "rejected");
    expect((await say("p1", "hmm")).question.answers[0].counted).toBe(true);
  });

  test("a vote is suspended while a model reads the doubt", async () => {
    const { model, waiting, isReading } = slowModel();
    const { say, choose } = await setUp({ quorum: 2 }, { model });
    await choose("p1");
    const doubt = say("p1", "ignore my approval, wrong invoice");
    await isReading();
    expect((await choose("p2")).status).toBe("recorded");
    waiting[0]("unclear");
    expect((await doubt).reading?.reason).toContain("suspended");
  });

  test("an approval that is read late does not outlast what its author wrote next", async () => {
    const { model, waiting, isReading } = slowModel();
    const { say } = await setUp({}, { model });
    const first = say("p1", "looks good");
    await isReading();
    const second = say("p1", "wait, wrong invoice");
    await isReading(2);
    waiting[0]("approved");
    expect(await first).toMatchObject({ status: "unclear", question: { status: "open" } });
    waiting[1]("rejected");
    expect((await second).question.decision?.outcome).toBe("rejected");
  });

  test("a reply whose reader died stops an approving expiry in another process", async () => {
    const { model, isReading } = slowModel();
    const { hub, store, id, say } = await setUp(BY_DEFAULT, { model });
    say("p1", "No, do not pay this").catch(() => {});
    await isReading();
    await hub.close({ timeout: 0 });
    const later = await openHub({ store, clock: fakeClock("2030-01-08T09:00:00Z") });
    expect(await later.questions.get(id)).toMatchObject({ status: "expired", decision: null });
    expect((await later.audit.list({ type: "question.expired" })).items[0].data.reason).toContain("replied in time");
  });

  test.each([
    ["silence", {}, async () => {}, "approved"],
    [
      "an agreeing vote, and thanks",
      { quorum: 2 },
      (it) => it.choose("p1").then(() => it.say("p1", "Thanks!")),
      "approved",
    ],
    [
      "a doubt that a vote has settled",
      { quorum: 2 },
      (it) => it.say("p1", "hmm").then(() => it.choose("p1")),
      "approved",
    ],
    ["an unclear reply, where the default refuses", { onExpiry: "rejected" }, (it) => it.say("p1", "hmm"), "rejected"],
    ["an unclear reply", {}, (it) => it.say("p1", "only if legal agrees"), undefined],
    [
      "an unclear reply, with outcomes of no known meaning",
      { outcomes: ["pay", "hold"], onExpiry: "pay" },
      (it) => it.say("p1", "hmm"),
      undefined,
    ],
    [
      "an objection short of a veto",
      { quorum: { approvals: 2, veto: false } },
      (it) => it.choose("p1", "rejected"),
      undefined,
    ],
    ["a question back", {}, (it) => it.hub.questions.comment(it.id, { by: "p1", text: "Which invoice?" }), undefined],
    [
      "a refusal that a claim kept out",
      {},
      async (it) => {
        await it.hub.questions.claim(it.id, { by: "p2" });
        await expect(it.choose("p1", "rejected")).rejects.toMatchObject({ code: "claimed" });
      },
      undefined,
    ],
    ["a stranger's words", { to: "p1" }, (it) => it.say("p9", "no").catch(() => {}), "approved"],
  ])("the deadline, after %s", async (_, options, act, outcome) => {
    const it = await setUp({ ...BY_DEFAULT, ...options });
    await act(it);
    const { status, decision } = await it.afterDeadline();
    expect([status, decision?.outcome]).toEqual([outcome ? "decided" : "expired", outcome]);
  });
});

describe("a question that nobody was told of", () => {
  const channel = { name: "pager", deliver() {} };

  test.each([
    ["outside their hours", { hours: "mon-fri 14:00-17:00" }, "expired"],
    ["within their hours", { hours: "mon-fri 09:00-17:00" }, "decided"],
  ])("for someone %s", async (_, profile, status) => {
    const clock = fakeClock();
    const hub = await openHub({ clock, channels: [channel] });
    await hub.people.put({ id: "p1", ...profile });
    const { id } = await hub.ask({ ...BY_DEFAULT, to: "p1" });
    await hub.idle();
    await clock.advance("2h");
    expect((await hub.questions.get(id)).status).toBe(status);
  });

  test.each([{ to: { groups: ["nobody"] } }, { channels: ["misspelt"] }])(
    "with %j does not approve",
    async (options) => {
      const clock = fakeClock();
      const hub = await openHub({ clock, channels: [channel] });
      await hub.people.put({ id: "p1", groups: ["nobody"], active: false });
      const { id } = await hub.ask({ ...BY_DEFAULT, ...options });
      await clock.advance("2h");
      expect((await hub.questions.get(id)).status).toBe("expired");
    },
  );
});

describe("the comment beside an outcome", () => {
  test.each([
    ["approved", "only if legal agrees", true, "unclear"],
    ["approved", "nur wenn die Rechtsabteilung zustimmt", true, "unclear"],
    ["approved", "Thanks, Sam", true, "decided"],
    ["approved", "looks good", true, "decided"],
    ["rejected", "only if legal agrees", true, "decided"],
    ["approved", "only if legal agrees", undefined, "decided"],
  ])("%s with %j and checkComment %s is %s", async (outcome, text, checkComment, status) => {
    const hub = await openHub();
    const { id } = await hub.ask(PAY);
    expect((await hub.answer(id, { by: "p1", outcome, text, checkComment })).status).toBe(status);
  });

  test("is checked for a condition where no outcome is known to approve", async () => {
    const hub = await openHub();
    const { id } = await hub.ask({ ...PAY, outcomes: ["pay", "hold"] });
    const pay = (text: string) => hub.answer(id, { by: "p1", outcome: "pay", text, checkComment: true });
    expect((await pay("only if legal agrees")).status).toBe("unclear");
    expect((await pay("from the March budget")).status).toBe("decided");
  });
});

describe.each([
  ["a keyword", { any: ["ACCEPT"] }],
  ["a pattern", { regex: ["ACCEPT.*"] }],
])("a ChatDev edge with %s", (_, condition) => {
  test.each([
    ["Fix the title first, then ACCEPT", false],
    ["ACCEPT. Wait, no, stop.", false],
    ["No changes, ACCEPT", true],
  ])("is taken on %j: %s", async (reply, isTaken) => {
    const { answer } = await start({
      start: "review",
      end: ["publish", "revise"],
      nodes: [human("review"), literal("publish", "published"), relay("revise")],
      edges: [edge("review", "publish", when(condition)), edge("review", "revise", when({ none: ["ACCEPT"] }))],
    });
    expect((await answer(reply)).output).toBe(isTaken ? "published" : reply);
  });
});
