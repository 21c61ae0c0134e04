import assert from "node:assert/strict";
import type { ChannelFeature } from "./driver.js";
import type { Fixture } from "./fixture.js";
import { assertHides, assertShows, REFUND } from "./support.js";

export interface Case {
  name: string;
  needs?: ChannelFeature[];
  run(fixture: Fixture): Promise<void>;
}

/** What reaches people, and what they are shown before they decide. */
export const SENDING: Case[] = [
  {
    name: "shows the message, the content and the outcomes, and records the delivery",
    async run(t) {
      const { id } = await t.ask();
      assertShows((await t.message("p1")).text, REFUND.message, "A-1042", "180", "approved", "rejected");
      assert.equal((await t.texts("p1")).length, 1);
      const deliveries = await t.hub.questions.deliveries(id);
      assert.deepEqual(
        deliveries.map(({ status, attempts }) => [status, attempts]),
        [["sent", 1]],
      );
      assert.deepEqual(t.logged, []);
    },
  },
  {
    name: "sends an assigned question to nobody else",
    needs: ["people"],
    async run(t) {
      await t.ask();
      assert.deepEqual(await t.texts("p2"), []);
    },
  },
  {
    name: "saw: shows long content whole, or links to all of it",
    async run(t) {
      await t.ask({ content: `${"R&D <b> ".repeat(4000)}THE END` });
      const { text } = await t.message("p1");
      assertShows(text, "R&D <b>", text.includes("THE END") ? "THE END" : t.url);
    },
  },
  {
    name: "saw: hides no character that markup would take for its own",
    async run(t) {
      const lines = ["echo `whoami` # tidy", ">500 EUR needs sign-off", "LIKE '_a_' OR *b*", "<i>1 &amp; 2</i>"];
      await t.ask({ content: lines.join("\n") });
      assertShows((await t.message("p1")).text, ...lines);
    },
  },
  {
    name: "saw: writes out characters that are invisible, or that reorder text",
    needs: ["people"],
    async run(t) {
      await t.ask({ message: "Pay\u202e this?", content: "pay \u200f900 \u200f000 to ad\u200bmin" });
      const { text } = await t.message("p1");
      assertHides(text, "\u202e", "\u200f", "\u200b", "admin");
      assertShows(text, "900");
    },
  },
  {
    name: "saw: shows the deadline",
    async run(t) {
      await t.ask({ deadline: "2031-03-04T17:00:00Z" });
      assertShows((await t.message("p1")).text, "2031");
    },
  },
  {
    name: "saw: shows the next person what has been said",
    needs: ["people"],
    async run(t) {
      const { id } = await t.ask();
      await t.hub.questions.comment(id, { by: "agent", role: "asker", text: "CORRECTION: 1800" });
      await t.hub.questions.handOver(id, { by: "p1", to: "p2", note: "May be a duplicate" });
      assertShows((await t.message("p2")).text, "CORRECTION: 1800", "May be a duplicate");
    },
  },
  {
    name: "never carries a sensitive value",
    async run(t) {
      const card = "4000123412341234";
      const { id } = await t.ask({ message: `Charge ${card}?`, content: { card }, sensitive: ["card"] });
      assertShows((await t.message("p1")).text, "Charge ••••••?");
      await t.hub.answer(id, { by: "p1", outcome: "approved", text: `${card} is fine` });
      assertHides(JSON.stringify([await t.texts("p1"), t.logged, await t.hub.channels.deliveries()]), card);
    },
  },
  {
    name: "says so when the question is settled elsewhere",
    needs: ["closing"],
    async run(t) {
      const { id } = await t.ask();
      await t.hub.withdraw(id, { by: "p2", reason: "The customer cancelled" });
      assertShows((await t.texts("p1")).join("\n"), "The customer cancelled");
    },
  },
  {
    name: "tells an approver that what they approved has failed",
    needs: ["people", "notifications"],
    async run(t) {
      const { id } = await t.ask();
      await t.hub.answer(id, { by: "p1", outcome: "approved" });
      const { claim } = await t.hub.questions.spend(id);
      await t.hub.questions.report(id, { claim: claim ?? "", status: "failed", result: "No funds" });
      assertShows((await t.texts("p1")).join("\n"), "failed");
    },
  },
  {
    name: "reminds someone who has not answered",
    needs: ["people", "notifications"],
    async run(t) {
      await t.ask({ remind: "1h" });
      await t.clock.advance("1h");
      assertShows((await t.message("p1", 1)).text, REFUND.message);
    },
  },
  {
    name: "delivers once after an outage, and keeps its secrets out of the error",
    needs: ["outages"],
    async run(t) {
      t.setDown(true);
      const { id } = await t.ask();
      const [failed] = await t.hub.questions.deliveries(id);
      assert.equal(failed?.status, "pending", "deliver() must throw when the service is down.");
      assertHides(JSON.stringify([failed, t.logged]), ...(t.driver.secrets ?? []));
      t.setDown(false);
      await t.clock.advance("10m");
      assert.equal((await t.texts("p1")).length, 1);
      assert.equal((await t.hub.questions.deliveries(id))[0]?.status, "sent");
    },
  },
  {
    name: "after a long outage sends one digest, without what was settled meanwhile",
    needs: ["people", "outages", "notifications", "digests"],
    async run(t) {
      t.setDown(true);
      const questions = await Promise.all([0, 1, 2, 3, 4, 5, 6].map((n) => t.ask({ message: `Refund ${n}?` })));
      await t.hub.withdraw(questions[3]?.id ?? "");
      await t.clock.advance("70s");
      t.setDown(false);
      await t.clock.advance("10m");
      const [digest = "", ...others] = await t.texts("p1");
      assert.deepEqual(others, []);
      assertShows(digest, "Refund 0?", "Refund 6?");
      assertHides(digest, "Refund 3?");
    },
  },
  {
    name: "passes its checks without sending a message",
    needs: ["checks"],
    async run(t) {
      const checks = await t.hub.channels.check();
      assert.ok(checks.length > 0, "check() gave nothing.");
      assert.deepEqual(
        checks.filter(({ ok }) => !ok),
        [],
      );
      assert.deepEqual(await t.texts("p1"), []);
      assertHides(JSON.stringify(checks), ...(t.driver.secrets ?? []));
    },
  },
  {
    name: "sends a test question, and puts none of its secrets on record",
    async run(t) {
      const { deliveries } = await t.hub.channels.test({ to: "p1" });
      assert.deepEqual(
        deliveries.map(({ status }) => status),
        ["sent"],
      );
      assertHides(JSON.stringify([deliveries, await t.hub.audit.list(), t.logged]), ...(t.driver.secrets ?? []));
    },
  },
];
