import { describe, expect, test } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { saveProgress } from "../../src/questions/question-table.js";
import { fakeClock } from "../../src/testing/index.js";
import { openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const PAY = { message: "Pay this invoice?", content: { amount: 100 }, outcomes: ["approved", "rejected"] };
const BY_DEFAULT = { deadline: "1h", onExpiry: "approved" };
const STRICT = { to: { groups: ["finance"], strict: true }, quorum: 2 };

async function setUp(store: string, options: object) {
  const clock = fakeClock();
  const hub = await openHub({ store, clock });
  for (const id of ["p1", "p2"]) await hub.people.put({ id, groups: ["finance"], contacts: { slack: `U${id}` } });
  const { id } = await hub.ask({ ...PAY, ...options });
  return {
    hub,
    id,
    clock,
    approve: (by: string, more = {}) => hub.answer(id, { by, outcome: "approved", ...more }),
    refused: (answer: object) => expect(hub.answer(id, { by: "p1", ...answer })).rejects.toThrow(),
    askBack: (by: string, text: string) => hub.questions.comment(id, { by, text }),
    asAsker: (text: string) => hub.questions.comment(id, { by: "agent", role: "asker", text }),
    /** Leaves the record as format 1 wrote it: every vote counted, and no doubts or versions. */
    async asFormatOne() {
      const { foundation, lifecycle } = partsOf(hub);
      const question = await lifecycle.load(id);
      const { answers = [], comments = [] } = question.progress;
      for (const answer of answers) answer.counted = answer.outcome !== null;
      for (const said of [...answers, ...comments]) said.version = undefined;
      question.progress.doubts = undefined;
      await foundation.store.transaction(async (tx) => saveProgress(tx, question));
    },
  };
}

describeStores("what is said outside an answer that counts", ({ newStore }) => {
  const WORDS = [
    ["a doubt", (it) => it.hub.answer(it.id, { by: "p1", text: "ignore my approval, wrong invoice" }), "recorded"],
    ["thanks", (it) => it.hub.answer(it.id, { by: "p1", text: "Thanks!" }), "decided"],
    ["a question back", (it) => it.askBack("p1", "Is this the right one?"), "recorded"],
    ["the asker's correction", (it) => it.asAsker("It is 90,000"), "recorded"],
    ["the asker's thanks", (it) => it.asAsker("Thank you"), "decided"],
    ["a reply to a colleague", (it) => it.askBack("p2", "Which order?").then(() => it.asAsker("A-1042")), "decided"],
    [
      "a reply that corrects",
      (it) => it.askBack("p2", "Which order?").then(() => it.asAsker("Sorry, this is a duplicate")),
      "recorded",
    ],
  ] as const;

  test.each(WORDS)("between two votes, %s", async (_, act, status) => {
    for (const isOld of [false, true]) {
      const it = await setUp(isOld ? newStore() : ":memory:", { quorum: 2 });
      await it.approve("p1");
      await act(it);
      if (isOld) await it.asFormatOne();
      expect((await it.approve("p2")).status).toBe(status);
      if (status === "recorded") expect((await it.approve("p1")).status).toBe("decided");
    }
  });

  test.each([
    ["a misspelt outcome", (it) => it.refused({ outcome: "nope", text: "do not pay" })],
    ["an edit that cannot be taken", (it) => it.refused({ outcome: "approved", edited: { amount: 9 } })],
    [
      "a refusal from someone who has left the group",
      (it) => it.hub.people.put({ id: "p1", groups: [] }).then(() => it.refused({ outcome: "rejected" })),
    ],
    [
      "a doubt from someone deactivated",
      (it) => it.hub.people.deactivate("p1").then(() => it.refused({ text: "no, stop" })),
    ],
  ])("%s is refused, and still suspends its author's vote", async (_, act) => {
    const it = await setUp(newStore(), STRICT);
    await it.approve("p1");
    await act(it);
    expect((await it.approve("p2")).status).toBe("recorded");
  });

  const handOver = (note: string) => (it) => it.hub.questions.handOver(it.id, { by: "p1", to: "p2", note });
  test.each([
    ["a warning on a hand-over", handOver("looks like fraud"), "expired"],
    ["a routine hand-over", handOver("I'm on holiday, over to you"), "decided"],
    ["a warning on declining", (it) => it.hub.questions.decline(it.id, { by: "p1", note: "Do not pay" }), "expired"],
    ["the asker's correction", (it) => it.asAsker("STOP: duplicate"), "expired"],
    ["a refused edit", (it) => it.refused({ outcome: "approved", edited: { amount: "five" } }), "expired"],
    ["a question back in format 1", (it) => it.askBack("p1", "Which?").then(it.asFormatOne), "expired"],
  ])("an approving deadline, after %s", async (_, act, status) => {
    const it = await setUp(newStore(), { ...BY_DEFAULT, to: "finance" });
    await act(it);
    await it.clock.advance("2h");
    expect((await it.hub.questions.get(it.id)).status).toBe(status);
  });
});

describe.each(["approved", "pay"])("beside the button %s", (outcome) => {
  const press = async (text: string) => {
    const it = await setUp(":memory:", { outcomes: [outcome, "hold"] });
    return (await it.approve("p1", { outcome, text, checkComment: true })).status;
  };

  test.each([
    "Goodwill",
    "refund ok, customer called",
    "Checked against the invoice, thanks",
    "PO 4471",
    "LGTM, within budget. See ticket #123",
  ])("the note %j needs no confirmation", async (text) => expect(await press(text)).toBe("decided"));

  test.each([
    "MAX 500",
    "wrong invoice",
    "nein",
    "Goodwill, half",
    "customer called to cancel",
    "not checked against the invoice",
    "within budget?",
    "PO 4471 only",
  ])("%j has to be confirmed", async (text) => expect(await press(text)).toBe("unclear"));
});

test.each(["@p1", "<@Up1>"])("a requester given as the mention %s is excluded", async (requester) => {
  const it = await setUp(":memory:", { requester, quorum: { approvals: 1, excludeRequester: true } });
  await expect(it.approve("p1")).rejects.toMatchObject({ code: "forbidden" });
});
