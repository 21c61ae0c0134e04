import assert from "node:assert/strict";
import { defineFlow } from "../../flows/builder.js";
import type { ReceivedMessage } from "./driver.js";
import type { Fixture } from "./fixture.js";
import type { Case } from "./sending.js";
import { assertShows, REFUND } from "./support.js";

type Way = "choices" | "replies";

/** What holds however the outcome is given: by a button, or by a reply that names it. */
function casesFor(way: Way): Case[] {
  const answer = (t: Fixture, message: ReceivedMessage, by: string, outcome: string): Promise<string> =>
    way === "choices" ? t.choose(message, by, outcome) : t.reply(message, by, outcome);
  const approve = async (t: Fixture, by: string): Promise<string> => answer(t, await t.message(by), by, "approved");

  /** The person is told why, and the attempt is on record. */
  const assertRefused = async (t: Fixture, id: string, told: string, because: string): Promise<void> => {
    await t.assertOpen(id, because);
    assert.notEqual(told, "", "The person was not told that their answer did not count.");
    const { items } = await t.hub.audit.list({ type: "answer.refused" });
    assert.equal(items.length, 1, "The refusal is not in the audit log. See ChannelHost.recordRefusal.");
  };

  const cases: Case[] = [
    {
      name: "ran: decides as that person and on this channel, and the run goes on once with the content",
      async run(t) {
        const paid: unknown[] = [];
        const { message, outcomes, content } = REFUND;
        const flow = defineFlow("refund")
          .start("draft", () => content, { humanFeedback: { message, outcomes, to: "p1" } })
          .listen("pay", "approved", ({ lastFeedback }) => void paid.push(lastFeedback?.output));
        const run = await t.hub.start(flow);
        await approve(t, "p1");
        const { decision } = await t.latest(run.questions[0]?.id ?? "");
        assert.deepEqual(
          [decision?.outcome, decision?.by, decision?.channel, decision?.source],
          ["approved", "p1", t.driver.channel.name, "person"],
        );
        assert.deepEqual(paid, [content]);
      },
    },
    {
      name: "ran: answers the question of that message, and no other",
      needs: ["secondAnswers"],
      async run(t) {
        const first = await t.ask();
        const second = await t.ask({ content: { order: "A-1043", amount: 9000 } });
        await approve(t, "p1");
        await t.assertOpen(second.id, "the answer was to another message");
        assert.equal((await t.latest(first.id)).decision?.outcome, "approved");
      },
    },
    {
      name: "tells the loser of a race what won",
      needs: ["secondAnswers"],
      async run(t) {
        const { id } = await t.ask({ to: ["p1", "p2"] });
        const message = await t.message("p1");
        await answer(t, await t.message("p2"), "p2", "rejected");
        assertShows(await answer(t, message, "p1", "approved"), "rejected", "p2");
        assert.equal((await t.latest(id)).decision?.outcome, "rejected");
      },
    },
    {
      name: "who: refuses someone who has handed the question over",
      async run(t) {
        const { id } = await t.ask();
        const message = await t.message("p1");
        await t.hub.questions.handOver(id, { by: "p1", to: "p2" });
        await assertRefused(t, id, await answer(t, message, "p1", "approved"), "p1 had handed it over");
      },
    },
    {
      name: "who: refuses someone who has been deactivated",
      async run(t) {
        const { id } = await t.ask({ to: ["p1", "p2"] });
        const message = await t.message("p1");
        await t.hub.people.deactivate("p1");
        await answer(t, message, "p1", "approved");
        await t.assertOpen(id, "p1 had been deactivated");
      },
    },
    {
      name: "who: refuses a requester who is excluded, under any of their names",
      async run(t) {
        const [requester = "p1"] = Object.values(t.driver.contacts?.("p1") ?? {});
        const { id } = await t.ask({ to: ["p1", "p2"], requester, quorum: { approvals: 1, excludeRequester: true } });
        await assertRefused(t, id, await approve(t, "p1"), "p1 had requested it");
      },
    },
    {
      name: "who: refuses others who come by the message",
      needs: [way === "choices" ? "choiceIdentity" : "replyIdentity"],
      async run(t) {
        const { id } = await t.ask();
        const message = await t.message("p1");
        for (const by of ["stranger", "p2"]) {
          await answer(t, message, by, "approved");
          await t.assertOpen(id, `it was ${by} who answered p1's message`);
        }
      },
    },
    {
      name: "who: counts one person once towards a quorum, and says that more are needed",
      async run(t) {
        const { id } = await t.ask({ to: ["p1", "p2"], quorum: 2 });
        const message = await t.message("p1");
        assert.notEqual(await answer(t, message, "p1", "approved"), "", "p1 was not told that their vote is recorded.");
        await answer(t, message, "p1", "approved");
        await t.assertOpen(id, "only p1 had voted");
        await approve(t, "p2");
        assert.equal((await t.latest(id)).decision?.source, "quorum");
      },
    },
    {
      name: "said: an event that the service sends again does not bring back a vote that was taken back",
      needs: ["repeats"],
      async run(t) {
        const { id } = await t.ask({ to: ["p1", "p2"], quorum: 2 });
        await approve(t, "p1");
        await t.hub.answer(id, { by: "p1", text: "ignore my approval, wrong invoice" });
        await t.repeat();
        const { answers } = await t.latest(id);
        assert.deepEqual(
          answers.filter(({ counted }) => counted).map(({ outcome }) => outcome),
          [],
          "The repeated event counted as a new vote. See ChannelHost.answerOnce.",
        );
      },
    },
    {
      name: "saw: an approval from before the asker's correction does not count, and leads to it",
      async run(t) {
        const { id } = await t.ask();
        const message = await t.message("p1");
        await t.hub.questions.comment(id, { by: "agent", role: "asker", text: "CORRECTION: 1800" });
        const told = await answer(t, message, "p1", "approved");
        await t.assertOpen(id, "p1 had not seen the correction. Send the version that was shown with each answer");
        assertShows(told, told.includes(t.url) ? t.url : "CORRECTION: 1800");
      },
    },
  ];
  const label = way === "choices" ? "by a choice" : "by a reply";
  return cases.map(({ name, needs = [], run }) => ({ name: `${name} (${label})`, needs: [way, ...needs], run }));
}

const IN_WORDS: Case[] = [
  {
    name: "said: a condition beside an approving choice stops it",
    needs: ["choices", "comments"],
    async run(t) {
      const { id } = await t.ask();
      const told = await t.choose(await t.message("p1"), "p1", "approved", "only if legal agrees, do not pay yet");
      await t.assertOpen(id, "the comment set a condition. Send checkComment with a choice");
      assert.notEqual(told, "", "p1 was not asked to confirm.");
    },
  },
  {
    name: "said: an unclear reply decides nothing and asks again, and a refusal is read as one",
    needs: ["replies"],
    async run(t) {
      const { id } = await t.ask();
      const message = await t.message("p1");
      assertShows(await t.reply(message, "p1", "yes if legal agrees"), "approved", "rejected");
      await t.assertOpen(id, "the reply set a condition");
      await t.reply(message, "p1", "not approved");
      const { decision, answers } = await t.latest(id);
      assert.equal(decision?.outcome, "rejected");
      assert.deepEqual(
        answers.map(({ text }) => text),
        ["yes if legal agrees", "not approved"],
      );
    },
  },
  {
    name: "said: all of a reply is read, to its last line",
    needs: ["replies", "secondAnswers"],
    async run(t) {
      const { id } = await t.ask();
      await t.reply(await t.message("p1"), "p1", "Approved\n\nThanks\nMAX 500");
      await t.assertOpen(id, "the reply ended in a limit");
    },
  },
  {
    name: "said: second thoughts suspend a vote",
    needs: ["replies", "secondAnswers"],
    async run(t) {
      const { id } = await t.ask({ to: ["p1", "p2"], quorum: 2 });
      const message = await t.message("p1");
      await t.reply(message, "p1", "approved");
      await t.reply(message, "p1", "ignore my approval, wrong invoice");
      await t.hub.answer(id, { by: "p2", outcome: "approved" });
      assert.notEqual((await t.latest(id)).decision?.outcome, "approved", "p1's vote counted after they took it back.");
    },
  },
  {
    name: "said: a reply that is unclear stops a deadline from approving",
    needs: ["replies"],
    async run(t) {
      const { id } = await t.ask({ deadline: "1h", onExpiry: "approved" });
      await t.reply(await t.message("p1"), "p1", "which order is this?");
      await t.clock.advance("2h");
      assert.equal((await t.latest(id)).status, "expired");
    },
  },
];

/** How answers come back. The names begin with the part of guarantee 5 that they keep: who, said, saw or ran. */
export const ANSWERING: Case[] = [...casesFor("choices"), ...casesFor("replies"), ...IN_WORDS].map((each) => ({
  ...each,
  needs: ["people", ...(each.needs ?? [])],
}));
