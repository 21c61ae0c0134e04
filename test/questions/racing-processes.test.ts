import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { startNode } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

const RACER = fileURLToPath(new URL("fixtures/racer.mjs", import.meta.url));
const RACES = 100;

function startRacer(store: string, cwd: string) {
  const { child, done } = startNode([RACER, store], { cwd });
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    async tell(order: object) {
      child.stdin.write(`${JSON.stringify(order)}\n`);
      const { value } = await replies.next();
      if (value === undefined) throw new Error((await done).stderr);
      return JSON.parse(value);
    },
    stop() {
      child.stdin.end();
      return done;
    },
  };
}

describeStores("two processes on one store", ({ newStore }) => {
  test("approve and reject at once, a hundred times: one wins, its branch runs once, and the other is told", async () => {
    const [store, cwd] = [newStore(), tempFolder()];
    const observer = await openHub({ store, jobs: "none" });
    const [one, two] = [startRacer(store, cwd), startRacer(store, cwd)];
    await Promise.all([one.tell({}), two.tell({})]);
    const branches: string[] = [];
    for (let race = 0; race < RACES; race++) {
      // Taking turns keeps either from always being the first to hear.
      const [first, second] = race % 2 ? [one, two] : [two, one];
      const run = await one.tell({ start: true });
      const [{ id }] = run.questions;
      const results = await Promise.all([
        first.tell({ id, answer: { by: "p1", outcome: "approved" } }),
        second.tell({ id, answer: { by: "p2", outcome: "rejected" } }),
      ]);
      const { status, decision } = await observer.questions.get(id);
      expect(status).toBe("decided");
      expect(decision?.by === "p1" ? results : results.reverse()).toMatchObject([
        { status: "decided", question: { decision } },
        { code: "already_settled", message: expect.stringContaining(`"${decision?.outcome}" by ${decision?.by}`) },
      ]);
      branches.push(`${run.id} ${decision?.outcome}`);
    }
    const ended = { code: 0, stderr: "" };
    expect(await Promise.all([one.stop(), two.stop()])).toMatchObject([ended, ended]);
    expect(readFileSync(join(cwd, "branches"), "utf8").trim().split("\n").sort()).toEqual(branches.sort());
  }, 180_000);
});
