import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { cli, startCli } from "../support/cli.js";
import { eventually } from "../support/eventually.js";
import { tempFolder } from "../support/hubs.js";
import { telegramStandIn } from "./support/telegram-stand-in.js";

test("one person with a laptop and a phone links themselves and answers, with no public address", async () => {
  const bot = await telegramStandIn();
  const cwd = tempFolder();
  const place = { cwd, env: { HANDRAISE_STORE: join(cwd, "store.db") } };
  writeFileSync(join(cwd, "handraise.yaml"), stringify({ channels: [bot.settings] }));
  await cli(["people", "add", "p1"], place);
  startCli(["worker"], place);
  const { stdout } = await cli(["people", "invite", "p1"], place);
  await bot.send(bot.write("p1", `/start ${/^https:\/\/t\.me\/reviews_bot\?start=(\w+)$/m.exec(stdout)?.[1]}`));
  const doctor = await cli(["doctor", "--send-test", "--to", "p1"], place);
  expect(doctor).toMatchObject({ code: 0, stdout: expect.stringContaining("as @reviews_bot") });
  await eventually(() => expect(bot.to("p1")).toHaveLength(2));
  const card = bot.to("p1").find(({ text }) => text.includes("This is a test"));
  expect(await bot.send(bot.press("p1", card, "yes"))).toBe('Decided as "yes" by p1.');
});
