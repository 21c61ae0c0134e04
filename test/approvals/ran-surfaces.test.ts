import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { formOf } from "../../src/channels/index.js";
import { terminalChannel } from "../../src/index.js";
import { cli } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";

const PAY = { message: "Pay?", content: { account: 5 }, outcomes: ["approved", "rejected"] };
const FORM = { type: "object", properties: { account: { type: "integer" } } };
const UNFAITHFUL = [
  ['{"account": 9007199254740993}', "cannot be kept exactly"],
  ['{"account": 6, "account": 5}', "given twice"],
  ["null", "with null"],
];

describe("the command line", () => {
  async function setUp(question) {
    const cwd = tempFolder();
    const hub = await openHub({ store: join(cwd, "s.db") });
    const { id } = await hub.ask(question);
    return { hub, id, run: (...args) => cli([...args, "--store", "s.db"], { cwd, input: "" }) };
  }

  it.each(UNFAITHFUL)("refuses --edit %s", async (edit, reason) => {
    const { hub, id, run } = await setUp({ ...PAY, edit: {} });
    expect((await run("answer", id, "--outcome", "approved", "--edit", edit)).stderr).toContain(reason);
    expect(await hub.questions.get(id)).toMatchObject({ status: "open", answers: [] });
  });

  it("does not let a script go on when its key finds an approval of an edit", async () => {
    const { hub, id, run } = await setUp({ ...PAY, content: "100", key: "k" });
    await hub.answer(id, { by: "p1", outcome: "approved", edited: "9" });
    expect(await run("ask", "Pay?", "--content", "100", "--key", "k")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("changed to"),
    });
  });
});

describe("the terminal", () => {
  async function typing(lines: string[], question) {
    const input = Object.assign(new PassThrough(), { isTTY: true });
    const output = new PassThrough();
    let screen = "";
    output.on("data", (text) => {
      screen += text;
      if (/[>?:] $/.test(String(text))) void (lines.length > 0 ? input.write(`${lines.shift()}\n`) : input.end());
    });
    const hub = await openHub({ channels: [terminalChannel({ person: "p1", input, output })] });
    const { id } = await hub.ask(question);
    await hub.idle();
    return { ...(await hub.questions.get(id)), screen };
  }

  it.each(UNFAITHFUL)("says that %s from the editor is not applied", async (saved, reason) => {
    const script = join(tempFolder(), "editor.cjs");
    writeFileSync(script, `require("fs").writeFileSync(process.argv[2], ${JSON.stringify(saved)});`);
    vi.stubEnv("VISUAL", `"${process.execPath}" "${script}"`);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect((await typing(["/edit"], PAY)).screen).toMatch(new RegExp(`NOT applied.*${reason}`));
  });

  it("does not round a number typed into a form", async () => {
    const { decision } = await typing(["1", "9007199254740993", "1", "7"], { ...PAY, form: FORM });
    expect(decision.data).toEqual({ account: 7 });
  });
});

it("the forms of email and Slack do not round a number", () => {
  const entering = (form, text) => () => formOf({ form, choices: [] }).read(() => [text]);
  expect(entering(FORM, "9007199254740993")).toThrow("too many digits");
  expect(entering({ type: "object", properties: { more: { type: "object" } } }, UNFAITHFUL[0][0])).toThrow("exactly");
  expect(entering(FORM, "9007199254740991")()).toEqual({ account: 9007199254740991 });
});
