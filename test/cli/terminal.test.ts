import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { terminalChannel } from "../../src/index.js";
import { openHub, tempFolder } from "../support/hubs.js";

const review = {
  message: "Pay?",
  content: { payee: "Acme", amount: 180 },
  outcomes: ["approved", "revise", "rejected"],
};

/** A person who types the next line at each prompt, and closes the terminal when they have no more. */
async function typing(lines: string[], question: object = review) {
  const input = Object.assign(new PassThrough(), { isTTY: true });
  const output = new PassThrough();
  let screen = "";
  output.on("data", (text) => {
    screen += text;
    if (/[>?:] $/.test(String(text))) void (lines.length > 0 ? input.write(`${lines.shift()}\n`) : input.end());
  });
  const hub = await openHub({ channels: [terminalChannel({ person: "p1", input, output })] });
  const { id } = await hub.ask(question as never);
  await hub.idle();
  return { ...(await hub.questions.get(id)), screen };
}

test("the content is shown, Enter alone chooses nothing, and a closed terminal leaves the question open", async () => {
  const { status, screen, id } = await typing([""]);
  expect(status).toBe("open");
  expect(screen).toContain("  │ payee: Acme\n  │ amount: 180\nPay?\n  1) approved\n  2) revise\n  3) rejected");
  expect(screen).toContain(`handraise answer ${id}`);
});

test("a request for changes asks what should change, and a comment goes with any outcome", async () => {
  expect((await typing(["2", "less"])).decision).toMatchObject({ outcome: "revise", text: "less", by: "p1" });
  expect((await typing(["/comment but watch them", "approved", "yes"])).decision).toMatchObject({
    outcome: "approved",
    text: "but watch them",
  });
});

test("a comment is read together with a reply in the person's own words", async () => {
  const { status, answers } = await typing(["/comment only if legal agrees", "looks good"]);
  expect([status, answers[0].text]).toEqual(["open", "looks good\nonly if legal agrees"]);
});

test("an edit made in $EDITOR goes with the answer", async () => {
  const script = join(tempFolder(), "my editor.cjs");
  writeFileSync(
    script,
    'const fs = require("fs"), f = process.argv[2]; fs.writeFileSync(f, fs.readFileSync(f, "utf8").replace("180", "120"));',
  );
  vi.stubEnv("VISUAL", `"${process.execPath}" "${script}"`);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect((await typing(["/edit", "1"])).decision).toMatchObject({
    outcome: "approved",
    edited: { payee: "Acme", amount: 120 },
  });
});

test("no edit is offered or made under a quorum", async () => {
  const { screen, answers } = await typing(["/edit", "1"], { ...review, quorum: 2 });
  expect(screen).toContain("/later");
  expect(screen).not.toMatch(/\/edit|Your version/);
  expect(answers).toMatchObject([{ outcome: "approved", edited: null }]);
});

test("a form is asked a field at a time, and again when a field is wrong", async () => {
  const form = {
    type: "object",
    properties: { amount: { type: "number" }, urgent: { type: "boolean" } },
    required: ["amount"],
  };
  const { decision, screen } = await typing(["1", "lots", "", "1", "90", "yes"], { ...review, form });
  expect(screen).toContain("Amount must be a number");
  expect(decision?.data).toEqual({ amount: 90, urgent: true });
});
