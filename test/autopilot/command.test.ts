import { join } from "node:path";
import { expect, it } from "vitest";
import { cli, runNode } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { askAbout, seedAudits, work } from "./tickets.js";

it("shows and switches a running hub's autopilot from another process", async () => {
  const cwd = tempFolder();
  const run = (...args: string[]) => cli(["autopilot", ...args, "--store", "store.db"], { cwd });
  expect((await run()).stdout).toMatch(/No question has used autopilot/);

  seedAudits(() => 0.999);
  const hub = await openHub({ store: join(cwd, "store.db") });
  await work(hub, 120);
  const next = async () => (await askAbout(hub, "please invoice help refund today")).status;
  expect((await run("status")).stdout).toMatch(/triage\s+on\s+ready\s+10%/);

  expect((await run("off", "--as", "p9", "--json")).json).toMatchObject([{ kind: "triage", mode: "off" }]);
  expect(await next()).toBe("open");
  expect((await hub.audit.list({ type: "autopilot.switched" })).items).toMatchObject([{ actor: "p9" }]);
  expect((await run("on", "triage")).stderr).toMatch(/stays off/);
  await run("on");
  expect(await next()).toBe("decided");

  expect((await run("shadow", "triag")).stderr).toMatch(/Check the spelling/);
  expect((await run("status", "nothing")).code).toBe(1);
  expect((await run("reset", "triage", "--json")).json).toMatchObject([{ state: "learning", learned: 0 }]);
  expect(await next()).toBe("open");
});

it("takes over part of the work in the refunds example", async () => {
  const cwd = join(import.meta.dirname, "../../examples");
  const { stdout } = await runNode(["--import", "tsx", "autopilot/refunds.ts"], { cwd });
  const [byPeople, byAutopilot] = (stdout.match(/\d+/g) ?? []).map(Number);
  expect(byPeople + byAutopilot).toBe(300);
  expect(byAutopilot).toBeGreaterThan(50);
});
