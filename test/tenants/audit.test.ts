import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { storeOf } from "../operations/support.js";
import { cli } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";

test("verify passes a tenant that is newer than the checkpoints, and misses none that was removed whole", async () => {
  const cwd = tempFolder();
  const hub = await openHub({ store: join(cwd, "s.db") });
  const audit = (...args: string[]) => cli(["audit", ...args, "--store", "s.db"], { cwd });
  await hub.tenant("acme").people.put({ id: "p1" });
  writeFileSync(join(cwd, "kept.txt"), (await audit("checkpoint")).stdout);
  await hub.tenant("globex").people.put({ id: "p1" });
  expect((await audit("verify", "--against", "kept.txt")).code).toBe(0);
  await storeOf(hub).transaction(async (tx) => {
    for (const table of ["events", "seals"]) await tx.run(`DELETE FROM ${table} WHERE tenant = 'acme'`);
  });
  const { code, stdout } = await audit("verify", "--against", "kept.txt");
  expect(code).toBe(1);
  expect(stdout).toMatch(/^globex: Everything fits.*\nacme: The chain ends at seal 0/m);
}, 120_000);
