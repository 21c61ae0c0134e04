import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { defineFlow } from "../../src/index.js";
import { runNode } from "../support/cli.js";
import { tempFolder } from "../support/hubs.js";
import { DRIVERS } from "./support/drivers.js";
import { openTeam, REFUND } from "./support/team.js";

describe.each(DRIVERS)("$name", ({ create, forPeople }) => {
  async function setUp() {
    const driver = await create();
    const team = await openTeam({ channels: [driver.settings] });
    await driver.connect?.(team);
    return { driver, team, ...team };
  }

  test("shows the message, the content and the outcomes, and records the delivery", async () => {
    const { driver, hub, ask } = await setUp();
    const { id } = await ask();
    expect(driver.received()).toHaveLength(1);
    for (const part of [REFUND.message, "A-1042", "180", "approved", "rejected"])
      expect(driver.received()[0]).toContain(part);
    expect(await hub.questions.deliveries(id)).toMatchObject([{ status: "sent", attempts: 1, error: null }]);
    expect(hub.logged).toEqual([]);
  });

  test("shows long content whole, or says that it is cut and links to all of it", async () => {
    const { driver, ask, url } = await setUp();
    await ask({ content: `${"R&D <b> ".repeat(4000)}THE END` });
    const [text] = driver.received();
    if (!text.includes("THE END")) expect(text).toMatch(new RegExp(`Cut short.*${url}`));
    expect(text).toMatch(/R&(amp;)?D/);
  });

  test("never carries a sensitive value", async () => {
    const { driver, hub, ask } = await setUp();
    const secret = "4000123412341234";
    const { id } = await ask({ message: `Charge ${secret}?`, content: { card: secret }, sensitive: ["card"] });
    await hub.answer(id, { by: "p1", outcome: "approved", text: `${secret} is fine` });
    await hub.idle();
    expect(driver.received().join()).toContain("Charge ••••••?");
    expect(JSON.stringify([driver.received(), hub.logged, await hub.channels.deliveries()])).not.toContain(secret);
  });

  test("says so when the question is settled elsewhere", async () => {
    const { driver, hub, ask } = await setUp();
    const { id } = await ask();
    await hub.withdraw(id, { by: "p2", reason: "The customer cancelled" });
    await hub.idle();
    expect(driver.received().at(-1)).toContain("The customer cancelled");
  });

  test("delivers once after an outage", async () => {
    const { driver, hub, ask, clock } = await setUp();
    driver.setDown(true);
    const { id } = await ask();
    expect(await hub.questions.deliveries(id)).toMatchObject([
      { status: "pending", error: expect.stringMatching(/503|451/) },
    ]);
    driver.setDown(false);
    await clock.advance("10m");
    expect(driver.received()).toHaveLength(1);
    expect(await hub.questions.deliveries(id)).toMatchObject([{ status: "sent", attempts: 2 }]);
  });

  test("delivers a question whose process was killed between the commit and the send", async () => {
    const driver = await create();
    const cwd = tempFolder();
    const store = join(cwd, "store.db");
    const earlier = await openTeam({ store });
    await earlier.hub.close();
    writeFileSync(
      join(cwd, "ask.mjs"),
      `import { open } from ${JSON.stringify(new URL("../../dist/index.js", import.meta.url).href)};
       const hub = await open(${JSON.stringify({ store, channels: [driver.settings] })});
       hub.on("question.asked", () => process.kill(process.pid, "SIGKILL"));
       await hub.ask(${JSON.stringify({ ...REFUND, to: "p1" })});`,
    );
    expect(await runNode(["ask.mjs"], { cwd })).toMatchObject({ code: null, stderr: "" });
    expect(driver.received()).toEqual([]);
    const { hub } = await openTeam({ store, channels: [driver.settings] });
    await hub.idle();
    expect(driver.received()).toEqual([expect.stringContaining(REFUND.message)]);
  });

  test("passes its checks, sends a test question, and stores none of its secrets", async () => {
    const { driver, hub } = await setUp();
    const checks = await hub.channels.check();
    expect(checks.length).toBeGreaterThan(0);
    expect(checks.filter(({ ok }) => !ok)).toEqual([]);
    expect(driver.received()).toEqual([]);
    expect((await hub.channels.test({ to: "p1" })).deliveries).toMatchObject([{ status: "sent" }]);
    await hub.channels.start();
    const { store } = partsOf(hub).foundation;
    const tables = ["deliveries", "channels", "channel_memory", "events", "jobs"];
    const stored = JSON.stringify(await Promise.all(tables.map((name) => store.all(`SELECT * FROM ${name}`))));
    expect(stored).not.toMatch(/xoxb-|xapp-|-secret|-password|whsec_|private-path|hr-[0-9a-f]{32}|\/answer\//);
  });

  // A webhook tells a program, which answers through the HTTP API.
  describe.runIf(forPeople)("answers", () => {
    test("a choice decides, as the person and on this channel, and the run goes on", async () => {
      const { driver, team, hub } = await setUp();
      const flow = defineFlow("refund")
        .start("draft", () => REFUND.content, {
          humanFeedback: { message: "Refund?", outcomes: REFUND.outcomes, to: "p1" },
        })
        .listen("pay", "approved", () => "paid");
      const run = await hub.start(flow);
      await hub.idle();
      await driver.choose?.(team, "p1", "approved");
      const { decision } = await team.settled(run.questions[0].id);
      expect(decision).toMatchObject({
        outcome: "approved",
        by: "p1",
        channel: driver.settings.type,
        source: "person",
      });
      expect(await hub.runs.get(run.id)).toMatchObject({ status: "completed", output: "paid" });
    });

    test("an unclear reply decides nothing and asks again; a clear one is told how it was read", async () => {
      const { driver, team, ask, settled } = await setUp();
      const { id } = await ask();
      expect(await driver.write?.(team, "p1", "yes if legal agrees")).toMatch(
        /Nothing is decided.*approved, rejected/s,
      );
      expect(await settled(id)).toMatchObject({
        status: "open",
        answers: [{ text: "yes if legal agrees", counted: false }],
      });
      expect(await driver.write?.(team, "p1", "not approved")).toContain('read as "rejected"');
      expect((await settled(id)).decision).toMatchObject({ outcome: "rejected", text: "not approved" });
    });

    test("someone who no longer has the question is refused, on record", async () => {
      const { driver, team, hub, ask, settled, events } = await setUp();
      const { id } = await ask();
      await hub.questions.handOver(id, { by: "p1", to: "p2" });
      expect(await driver.choose?.(team, "p1", "approved")).toContain("not assigned to p1");
      expect(await driver.write?.(team, "p1", "approved")).toContain("not assigned to p1");
      expect((await settled(id)).status).toBe("open");
      expect(await events("answer.refused")).toMatchObject([{ actor: "p1" }, { actor: "p1" }]);
    });

    test("the loser of a race is told what won", async () => {
      const { driver, team, ask, settled } = await setUp();
      const { id } = await ask({ to: ["p1", "p2"] });
      await driver.choose?.(team, "p2", "rejected");
      expect(await driver.choose?.(team, "p1", "approved")).toMatch(/already decided as "rejected" by p2/);
      expect((await settled(id)).decision?.outcome).toBe("rejected");
    });

    test("a vote short of the quorum is said to be recorded", async () => {
      const { driver, team, ask, settled } = await setUp();
      const { id } = await ask({ to: ["p1", "p2"], quorum: 2 });
      expect(await driver.choose?.(team, "p1", "approved")).toContain("Your answer is recorded");
      await driver.choose?.(team, "p1", "approved");
      expect((await settled(id)).status).toBe("open");
      await driver.choose?.(team, "p2", "approved");
      expect((await settled(id)).decision).toMatchObject({ source: "quorum" });
    });

    test("an answer that the store refuses is not shown as accepted, and works when tried again", async () => {
      const { driver, team, ask, settled, refuseWrites } = await setUp();
      const { id } = await ask();
      const allowWrites = await refuseWrites();
      const told = await driver.choose?.(team, "p1", "approved");
      expect(told).toMatch(/not saved.*try again/);
      expect(told).not.toContain("Decided as");
      await allowWrites();
      expect(await driver.choose?.(team, "p1", "approved")).toContain('Decided as "approved" by p1');
      expect((await settled(id)).status).toBe("decided");
    });

    test("after an outage a person gets one message, without what was settled meanwhile", async () => {
      const { driver, hub, ask, clock } = await setUp();
      await clock.advance("1s");
      driver.setDown(true);
      const questions = await Promise.all(
        Array.from({ length: 7 }, (_, index) => hub.ask({ ...REFUND, message: `Refund ${index}?`, to: "p1" })),
      );
      await hub.idle();
      await hub.withdraw(questions[3].id);
      await clock.advance("70s");
      driver.setDown(false);
      await clock.advance("10m");
      expect(driver.received()).toEqual([expect.stringContaining("6 questions are waiting")]);
      expect(driver.received()[0]).toContain("Refund 6?");
      expect(driver.received()[0]).not.toContain("Refund 3?");
      await ask();
      expect(driver.received()).toHaveLength(2);
    });
  });
});
