import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { expect, test } from "vitest";
import { impliedMeaning } from "../../src/replies/outcomes.js";
import { runNode } from "../support/cli.js";
import { read } from "./read.js";

/** The cells of the table that has this header. */
function rowsUnder(header: string, page = "docs/reference/replies.md") {
  const [table] = readFileSync(page, "utf8").replace(/ +/g, " ").split(`| ${header} |\n`)[1].split("\n\n");
  const [, ...rows] = table.split("\n");
  return rows.map((row) => row.slice(2, -2).split(" | "));
}
const quoted = (cell: string) => [...cell.matchAll(/`([^`]+)`/g)].map(([, text]) => text);

test("the manual's names and replies are read as it says", () => {
  for (const [means, names] of rowsUnder("`means` | Implied by, among others")) {
    for (const name of quoted(names)) expect([impliedMeaning(name)], name).toEqual(quoted(means));
  }
  for (const page of ["docs/reference/replies.md", "docs/reference/languages.md"]) {
    const readings = rowsUnder("Reply | Read as", page).map(([replies]) => [
      ...new Set(quoted(replies).map((text) => read(text))),
    ]);
    expect(readings).toEqual([["approved"], ["rejected"], ["needs_revision"], [null]]);
  }
  for (const [question, unclear, approving] of rowsUnder("Question | Unclear | Approves")) {
    const [message] = quoted(question);
    for (const text of quoted(unclear)) expect(read(text, { message }), text).toBeNull();
    for (const text of quoted(approving)) expect(read(text, { message }), text).toBe("approved");
  }
});

test("the example prints what its comments say", async () => {
  const file = resolve("examples/replies/read.ts");
  const { stdout } = await runNode(["--import", "tsx", file], { cwd: process.cwd() });
  const comments = readFileSync(file, "utf8").match(/(?<=^\/\/ ).*\n/gm);
  expect(stdout).toBe(comments?.join(""));
});
