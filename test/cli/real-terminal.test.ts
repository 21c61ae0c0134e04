import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { beforeEach, expect, test } from "vitest";
import { BIN } from "../support/cli.js";
import { needsPython } from "../support/python.js";
import { project } from "./support.js";

const TYPIST = fileURLToPath(new URL("fixtures/type.py", import.meta.url));

beforeEach(needsPython);

/** Runs the flow on a pseudo-terminal, typing each entry's keys once its text has been shown. */
async function typing(script: [shown: string, keys: string][]) {
  const { cwd, run, published } = project();
  const command = [process.execPath, BIN, "run", "flow.yaml", "--input", "topic=tides"];
  const env = { ...process.env, TERM: "xterm", VISUAL: "printf Edited >" };
  const { code, screen } = await new Promise<{ code: unknown; screen: string }>((resolve) => {
    execFile("python3", [TYPIST, JSON.stringify(script), ...command], { cwd, env }, (error, screen) =>
      resolve({ code: error?.code ?? 0, screen }),
    );
  });
  return { code, screen, published: published(), questions: async () => (await run(["questions"])).json };
}

test("keys typed ahead and the first line of a paste approve nothing, and Ctrl-C leaves the run waiting", async () => {
  const { code, screen, questions } = await typing([
    ["", "yes\ry"],
    ["> ", "\r"],
    ["> ", "approved\rif legal agrees\r"],
    ["> ", "\u0003"],
  ]);
  expect([code, screen]).toEqual([3, expect.stringContaining("handraise answer")]);
  const [{ answers }] = await questions();
  expect(answers.map(({ text }) => text ?? "")).toEqual(["", "approved\nif legal agrees"]);
});

test("a line can be corrected with the arrow keys, and the editor gets the terminal", async () => {
  const { code, published } = await typing([
    ["> ", "/edit\r"],
    ["> ", "x1\u001b[D\u007f\r"],
  ]);
  expect([code, published]).toEqual([0, "Edited\n"]);
});
