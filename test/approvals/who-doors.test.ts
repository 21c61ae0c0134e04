import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cli } from "../support/cli.js";
import { tempFolder } from "../support/hubs.js";
import { APPROVE, DOORS, EXCLUDING, openOffice } from "./who-support.js";

describe.each(Object.entries(DOORS))("through %s", (_name, open) => {
  async function asked(options = {}) {
    const { hub, id, approve } = await open(options);
    /** The status afterwards, and whose votes count. */
    const after = async (name: string) => {
      await hub.idle();
      await approve(name);
      await hub.idle();
      const { status, answers } = await hub.questions.get(id);
      return [status, ...answers.filter(({ counted }) => counted).map(({ by }) => by)];
    };
    return { hub, id, after };
  }

  test("the requester cannot approve under their address", async () => {
    const { after } = await asked({ requester: "p1", quorum: EXCLUDING });
    expect(await after("P1@example.com")).toEqual(["open"]);
    expect(await after("p2@example.com")).toEqual(["decided", "p2"]);
  });

  test("two names of one person are one vote, and someone deactivated has none", async () => {
    const { hub, id, after } = await asked({ quorum: 2 });
    await hub.answer(id, { by: "Person 1", ...APPROVE });
    expect(await after("p1@example.com")).toEqual(["open", "p1"]);
    await hub.people.deactivate("p3");
    expect(await after("p3@example.com")).toEqual(["open", "p1"]);
    expect(await after("p2")).toEqual(["decided", "p1", "p2"]);
  });

  test("under a quorum only an admin can bring in someone from outside the group", async () => {
    const { hub, id, after } = await asked({ to: { groups: ["finance"] }, quorum: 2 });
    await expect(hub.questions.handOver(id, { by: "p1", to: "p3" })).rejects.toMatchObject({ code: "forbidden" });
    expect(await after("p3")).toEqual(["open"]);
    await hub.questions.handOver(id, { by: "admin", override: true, from: "p1", to: "p3" });
    expect(await after("p1")).toEqual(["open"]);
    expect(await after("p3")).toEqual(["open", "p3"]);
  });

  test("an admin's hand-over takes the question from whoever had it", async () => {
    const { hub, id, after } = await asked({ to: "p1" });
    await hub.questions.handOver(id, { by: "admin", override: true, to: "p2" });
    expect(await after("p1")).toEqual(["open"]);
    expect(await after("p2")).toEqual(["decided", "p2"]);
  });

  test("a question for anyone belongs to the person it is handed to", async () => {
    const { hub, id, after } = await asked();
    await hub.questions.claim(id, { by: "p1" });
    await hub.questions.handOver(id, { by: "p1", to: "p2" });
    for (const other of ["p1", "p3"]) expect(await after(other)).toEqual(["open"]);
    expect(await after("p2")).toEqual(["decided", "p2"]);
  });
});

test("the command line resolves --as like any other name", async () => {
  const cwd = tempFolder();
  const store = join(cwd, "store.db");
  const { hub, ask } = await openOffice({ store, clock: undefined });
  const { id } = await ask({ requester: "p1", quorum: { ...EXCLUDING, approvals: 2 } });
  await hub.answer(id, { by: "p2", ...APPROVE });
  await hub.people.deactivate("p3");
  const handed = await ask();
  await hub.questions.handOver(handed.id, { by: "p1", to: "p2" });
  const approve = (question: string, name: string) =>
    cli(["answer", question, "--outcome", "approved", "--as", name, "--store", store], { cwd });
  expect((await approve(id, "p1@example.com")).stderr).toContain("someone else must approve it");
  expect((await approve(id, "p2@example.com")).stdout).toContain("More people have to agree");
  expect((await approve(id, "p3@example.com")).stderr).toContain("p3 is deactivated");
  expect((await approve(handed.id, "p4")).stderr).toContain("not assigned to p4");
});
