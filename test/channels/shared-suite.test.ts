import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { defineFlow } from "../../src/index.js";
import { Fixture } from "../../src/testing/channel-tests/fixture.js";
import { channelTests } from "../../src/testing/index.js";
import { runNode } from "../support/cli.js";
import { tempFolder } from "../support/hubs.js";
import { DRIVERS } from "./support/drivers.js";
import { openTeam, REFUND } from "./support/team.js";

describe.each(DRIVERS)("$name", ({ start, lacks }) => {
  for (const { name, run } of channelTests(start, { lacks })) test(name, run);
});

// What the public tests cannot do: kill a process, look into the tables, and make the store fail.
describe.each(DRIVERS.filter(({ name }) => name !== "terminal"))("$name", ({ name, start, lacks }) => {
  async function setUp() {
    const driver = await start();
    const team = await openTeam({ channels: [driver.channel] }, driver.contacts);
    await team.hub.channels.start();
    await driver.connect?.(team);
    return { driver, ...team };
  }

  // How answers come back has no part in sending, so one way of each service is enough.
  if (!/Socket Mode|by polling/.test(name))
    test("delivers a question whose process was killed between the commit and the send", async () => {
      const driver = await start();
      const cwd = tempFolder();
      const store = join(cwd, "store.db");
      const earlier = await openTeam({ store }, driver.contacts);
      await earlier.hub.close();
      writeFileSync(
        join(cwd, "ask.mjs"),
        `import { open } from ${JSON.stringify(new URL("../../dist/index.js", import.meta.url).href)};
       const hub = await open(${JSON.stringify({ store, channels: [driver.settings] })});
       hub.on("question.asked", () => process.kill(process.pid, "SIGKILL"));
       await hub.ask(${JSON.stringify({ ...REFUND, to: "p1" })});`,
      );
      expect(await runNode(["ask.mjs"], { cwd })).toMatchObject({ code: null, stderr: "" });
      expect(await driver.messages("p1")).toEqual([]);
      const { hub } = await openTeam({ store, channels: [driver.settings] }, driver.contacts);
      await hub.idle();
      expect(await driver.messages("p1")).toMatchObject([{ text: expect.stringContaining(REFUND.message) }]);
    });

  test("stores none of its secrets, and no token that it has sent", async () => {
    const { hub, ask } = await setUp();
    await ask();
    const { store } = partsOf(hub).foundation;
    const tables = ["deliveries", "channels", "channel_memory", "events", "jobs"];
    const stored = JSON.stringify(await Promise.all(tables.map((name) => store.all(`SELECT * FROM ${name}`))));
    expect(stored).not.toMatch(/xoxb-|xapp-|-secret|-password|whsec_|private-path|hr-[0-9a-f]{32}|\/answer\//);
  });

  if (!lacks.includes("people") && !lacks.includes("choices")) {
    test("an answer that the store refuses is not shown as accepted", async () => {
      const { driver, ask, settled, refuseWrites } = await setUp();
      const { id } = await ask();
      const [message] = await driver.messages("p1");
      const allowWrites = await refuseWrites();
      const response = await message.choose?.({ by: "p1", outcome: "approved" });
      const told = [response, ...(await driver.messages("p1")).map(({ text }) => text)].join("\n");
      expect(told).toMatch(/not saved.*try again/);
      expect(told).not.toContain("Decided as");
      await allowWrites();
      await message.choose?.({ by: "p1", outcome: "approved" });
      expect((await settled(id)).status).toBe("decided");
    });
  }
});

test.each(DRIVERS.filter(({ name }) => /signed|email|Teams|Telegram|by webhook/.test(name)))(
  "$name approves nothing by a reply where there is a form, and leads to it",
  async ({ start }) => {
    await Fixture.run(await start(), async (t) => {
      const { id } = await t.ask({ form: { type: "object", required: ["code"], properties: { code: {} } } });
      const told = await t.reply(await t.message("p1"), "p1", "approved");
      await t.assertOpen(id, "the form was not filled in");
      expect(told).toContain(`${t.url}/questions/${id}`);
    });
  },
);

test.each(DRIVERS.filter(({ name }) => /Teams|Telegram|GitHub by webhook/.test(name)))(
  "$name tells the approver that what followed has failed, and a tracker leaves out the error",
  async ({ name, start }) => {
    const driver = await start();
    const team = await openTeam({ channels: [driver.channel] }, driver.contacts);
    await team.hub.channels.start();
    await driver.connect?.(team);
    const { message, outcomes, content } = REFUND;
    const flow = defineFlow("refund")
      .start("draft", () => content, { humanFeedback: { message, outcomes, to: "p1" } })
      .listen("pay", "approved", () => Promise.reject(new Error("the bank is down")));
    await team.hub.start(flow);
    await team.hub.idle();
    await (await driver.messages("p1"))[0].reply?.({ by: "p1", text: "approved" });
    await team.hub.idle();
    const told = (await driver.messages("p1")).filter(({ text }) => text.includes("failed"));
    expect(told.map(({ text }) => text.includes("the bank is down"))).toEqual([!name.startsWith("GitHub")]);
  },
);
