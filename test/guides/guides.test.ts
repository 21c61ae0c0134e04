import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { delimiter, relative, resolve } from "node:path";
import { expect, test } from "vitest";
import { followGuide } from "../../scripts/guides/follow.mjs";
import { STARTERS } from "../../src/cli/starters.js";
import { telegramStandIn } from "../channels/support/telegram-stand-in.js";
import { BIN } from "../support/cli.js";
import { folderWith } from "../support/folder.js";
import { describePostgres } from "../support/postgres.js";

const TIMEOUT_MS = 600_000;
const guides = readdirSync("docs/guides").map((file) => file.replace(".md", ""));

/** Installing links the built package in, and npx starts its command. `npm run test:package` does both for real. */
const PROGRAMS = {
  npm: `[ "$1" = install ] || exit 0; mkdir node_modules && ln -s "$CHECKOUT" node_modules/handraise && ln -s "$CHECKOUT/node_modules/zod" node_modules/zod`,
  npx: `[ "$1" = handraise ] && shift && npm_lifecycle_event=npx exec node "$BIN" "$@"`,
};

/** The reader has a scratch home, and nothing of this process's environment but its PATH. */
function follow(file: string, { replacements = {}, byHand = {} } = {}) {
  const { folder, path, write } = folderWith({ "home/.keep": "", "handraise-0.1.0.tgz": "" });
  for (const [name, script] of Object.entries(PROGRAMS)) {
    write(`bin/${name}`, `#!/bin/sh\n${script}\n`);
    chmodSync(path(`bin/${name}`), 0o755);
  }
  const PATH = [path("bin"), process.env.PATH].join(delimiter);
  return followGuide(file, {
    folder,
    env: { PATH, HOME: path("home"), CHECKOUT: resolve(), BIN, PORT: "0", PYTHONDONTWRITEBYTECODE: "1" },
    replacements: {
      "/path/to/handraise-0.1.0.tgz": `"${path("handraise-0.1.0.tgz")}"`,
      "node_modules/handraise/docs": relative(path("project"), "docs"),
      ...replacements,
    },
    byHand,
  });
}

test.each(guides.filter((name) => !["coding-agent", "production"].includes(name)))(
  "%s goes as its guide says",
  (name) => follow(`docs/guides/${name}.md`),
  TIMEOUT_MS,
);

test(
  "coding-agent goes as its guide says, with a stand-in for Telegram",
  async () => {
    const bot = await telegramStandIn();
    await follow("docs/guides/coding-agent.md", {
      replacements: {
        YOUR_BOT_TOKEN: bot.settings.botToken,
        "type: telegram": `type: telegram\n    apiUrl: ${bot.settings.apiUrl}`,
      },
      byHand: {
        "press Start in Telegram": (printed) => bot.send(bot.write("p1", /\/start [\w-]+/.exec(printed)[0])),
        async "press approved in Telegram"() {
          const question = () => bot.to("p1").find(({ text }) => text.includes("npm publish"));
          await expect.poll(question, { timeout: 60_000 }).toBeDefined();
          await bot.send(bot.press("p1", question(), "approved"));
        },
      },
    });
  },
  TIMEOUT_MS,
);

describePostgres("with PostgreSQL", ({ newStore }) => {
  test(
    "production goes as its guide says",
    () =>
      follow("docs/guides/production.md", { replacements: { "postgres://USER:PASSWORD@HOST/DATABASE": newStore() } }),
    TIMEOUT_MS,
  );
});

test("each guide has a starter, and each starter but the plain one a guide", () => {
  expect(readdirSync("starters")).toEqual(Object.keys(STARTERS).sort());
  expect([...guides, "flow"].sort()).toEqual(Object.keys(STARTERS).sort());
});

test.each(guides)("%s says so wherever a command is not run by a test", (name) => {
  const text = readFileSync(`docs/guides/${name}.md`, "utf8");
  const leadIns = [...text.matchAll(/\n\n((?:.+\n)+)\n```(?:sh|bash|shell)?\n(?!\n)/g)].map(([, words]) => words);
  expect(leadIns.filter((words) => !/tests\sdo\snot\srun/.test(words))).toEqual([]);
});

test.each([
  ["other output", "$ echo one\ntwo", /but this was printed:\none/],
  ["more output", "$ printf 'one\\ntwo\\n'\none", /but this was printed/],
  ["a command that fails", "$ echo one; false\none", /exited with 1/],
  ["another id", "$ echo q111111111\nq123456789\n$ echo q222222222\nq123456789", /printed:\nq222222222/],
])("following a guide fails on %s", async (_, listing, message) => {
  const { path } = folderWith({ "guide.md": `\`\`\`console\n${listing}\n\`\`\`\n` });
  await expect(follow(path("guide.md"))).rejects.toThrow(message);
});
