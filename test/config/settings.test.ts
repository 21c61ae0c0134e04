import { expect, onTestFinished, test } from "vitest";
import { loadSettings } from "../../src/config/load-settings.js";
import { folderWith } from "../support/folder.js";

const load = (text, env = {}) => loadSettings({ file: folderWith({ "s.yaml": text }).path("s.yaml"), env });
const failure = (text, env = {}) =>
  load(text, env).then(
    () => expect.unreachable(),
    (error) => error,
  );

test("handraise.yaml in the working folder is used, and is optional", async () => {
  const { folder, path, write } = folderWith({});
  const before = process.cwd();
  process.chdir(folder);
  onTestFinished(() => process.chdir(before));
  expect(await loadSettings()).toEqual({});
  write("handraise.yaml", "# nothing yet\n");
  expect(await loadSettings()).toEqual({});
  write("handraise.yaml", "store: data/reviews.db\nlessons:\n");
  expect(await loadSettings()).toEqual({ store: path("data/reviews.db") });
  await expect(loadSettings({ file: "other.yaml" })).rejects.toMatchObject({ code: "invalid_config" });
});

test("references are filled in once, and take the type of their setting", async () => {
  const text = "store: postgres://app:${PW}@db/$${x}\nlimits:\n  nesting: ${DEPTH}\n  content: 8MB\n  reply: 100";
  expect(await load(text, { PW: "a: ${DEPTH}", DEPTH: "20" })).toEqual({
    store: "postgres://app:a: ${DEPTH}@db/${x}",
    limits: { nesting: 20, content: 8 * 2 ** 20, reply: 100 },
  });
});

test("a model's key stays a reference", async () => {
  const { model } = await load("model:\n  model: openai/gpt-4o-mini\n  apiKey: ${KEY}", { KEY: "hush" });
  expect(model).toEqual({ model: "openai/gpt-4o-mini", apiKey: "${KEY}" });
});

test("every problem is reported at once, with its line and a suggestion", async () => {
  const error = await failure("modle: opnai/x\nstore: ${DB_ULR}\nlimits:\n  reply: big\nrouting:\n  digestEvery: 5\n", {
    DB_URL: "x",
  });
  expect(error.code).toBe("invalid_config");
  expect(error.details.problems.map(({ line, message }) => [line, message])).toEqual([
    [1, 'Unknown key "modle". Did you mean "model"?'],
    [1, expect.stringContaining('Did you mean "openai"?')],
    [2, 'The environment variable DB_ULR is not set. Did you mean "DB_URL"?'],
    [4, expect.stringContaining('"8MB"')],
    [6, expect.stringContaining("with its unit")],
  ]);
});

test("an unset variable is one problem, whatever its setting has to look like", async () => {
  const { details } = await failure("channels:\n  - type: telegram\n    botToken: ${BOT}\nstroe: ${DB}", {});
  expect(details.problems.map(({ message }) => message)).toEqual([
    expect.stringContaining("BOT is not set"),
    expect.stringContaining("DB is not set"),
    'Unknown key "stroe". Did you mean "store"?',
  ]);
});

test.each([
  "limits:\n  nesting: ${SECRET}",
  "routing:\n  digestEvery: hush-hush",
  "model:\n  model: gpt-4o\n  apiKey: [hush-hush]",
  'store: "hush-hush',
  "store: hush-hush: x",
  'store: "hush\\-hush"',
  "store: *hush-hush",
])("the error for %j holds no value", async (text) => {
  const error = await failure(text, { SECRET: "hush-hush" });
  expect(error.code).toBe("invalid_config");
  expect(JSON.stringify([error.message, error.details, String(error.cause)])).not.toContain("hush");
});
