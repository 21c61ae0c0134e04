import { expect, test } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { couldDecideAlone, meetsRequirement } from "../../src/questions/eligibility.js";
import { serveHub } from "../server/support.js";
import { failure } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { APPROVE, EXCLUDING, ON_LEAVE, openOffice } from "./who-support.js";

const FINANCE = { groups: ["finance"] };
const ADMIN = { by: "admin", override: true };

test.each([FINANCE, "finance", { skills: ["tax"], best: false }])(
  "under a quorum, hand-overs and deputies stay inside %j",
  async (to) => {
    const { hub, ask, assignees } = await openOffice();
    for (const id of ["p1", "p2"]) await hub.people.put({ id, skills: ["tax"], deputy: "p3" });
    const [{ id }, single] = [await ask({ to, quorum: 2 }), await ask({ to })];
    expect((await failure(hub.questions.handOver(id, { by: "p1", to: "p3" }))).message).toContain("ask an admin");
    expect((await hub.questions.handOver(single.id, { by: "p1", to: "p3" })).assignees).toContain("p3");
    await hub.people.put({ id: "p1", leave: ON_LEAVE });
    await hub.people.deactivate("p2");
    expect(await assignees(id)).not.toContain("p3");
    expect((await ask({ to, quorum: 2 })).assignees).not.toContain("p3");
  },
);

test("under a quorum, a place can go to a member, to anyone where only people are named, and along an escalation", async () => {
  const { hub, ask, clock } = await openOffice();
  const named = await ask({ to: ["p1", "p2"], quorum: 2 });
  expect((await hub.questions.handOver(named.id, { by: "p1", to: "p3" })).assignees).toEqual(["p2", "p3"]);
  const { id } = await ask({
    to: FINANCE,
    quorum: 2,
    escalate: { after: "1h", to: { groups: ["sales"], best: true } },
  });
  await hub.people.put({ id: "p5", groups: ["finance"] });
  await hub.questions.handOver(id, { by: "p1", to: "p5" });
  expect((await failure(hub.questions.handOver(id, { by: "p2", to: "p4" }))).code).toBe("forbidden");
  await clock.advance("1h");
  expect((await hub.questions.handOver(id, { by: "p2", to: "p4" })).assignees).toContain("p4");
});

test("an admin's hand-over is on record, with who lost the question", async () => {
  const { hub, ask, assignees } = await openOffice();
  const { admin, as } = await serveHub(hub);
  const handOver = (id: string, body, caller = admin) => caller.post(`/v1/questions/${id}/hand-over`, body);
  const group = await ask({ to: FINANCE });
  expect((await handOver(group.id, { to: "p3", from: "p2" }, await as("p1", "reviewer"))).status).toBe(403);
  expect((await handOver(group.id, { to: "p3" })).body.assignees).toEqual(["p3"]);
  expect((await hub.audit.list({ type: "question.handed_over" })).items).toMatchObject([
    { actor: "admin", data: { from: ["p1", "p2"], to: "p3", override: true } },
  ]);

  const voted = await ask({ to: FINANCE, quorum: 2 });
  await hub.answer(voted.id, { by: "p1", ...APPROVE });
  expect((await handOver(voted.id, { to: "p3", from: "p1" })).status).toBe(400);
  expect((await handOver(voted.id, { to: "p3" })).body.assignees).toEqual(["p1", "p3"]);

  const short = await ask({ to: "p1", quorum: 2 });
  await handOver(short.id, { to: "p2" });
  expect(await assignees(short.id)).toEqual(["p1", "p2"]);
});

test("nobody hands a question to its excluded requester, and a deactivated admin hands over nothing", async () => {
  const { hub, ask } = await openOffice();
  const { id } = await ask({ to: "p2", requester: "p1", quorum: EXCLUDING });
  expect((await failure(hub.questions.handOver(id, { ...ADMIN, to: "p1@example.com" }))).code).toBe("forbidden");
  await hub.people.deactivate("p4");
  expect((await failure(hub.questions.handOver(id, { by: "p4", override: true, to: "p3" }))).code).toBe("forbidden");
});

describeStores("audiences", ({ newStore }) => {
  test("a question for anyone leaves others' lists when it is handed over, and returns when it is declined", async () => {
    const { hub, ask } = await openOffice({ store: newStore() });
    const listed = async (answerableBy: string) => (await hub.questions.list({ answerableBy })).items.length;
    const { id } = await ask();
    expect((await hub.questions.handOver(id, { by: "p1", to: "p2" })).to).toEqual(["p2"]);
    expect([await listed("p2"), await listed("p3")]).toEqual([1, 0]);
    expect((await hub.questions.decline(id, { by: "p2" })).to).toBeNull();
    expect([await listed("p2"), await listed("p3")]).toEqual([1, 1]);
    await hub.questions.handOver(id, { by: "p3", to: "p4" });
    await hub.answer(id, { by: "p4", ...APPROVE });
    expect(await listed("p4")).toBe(0);
  });

  test("nothing leads outside a strict audience", async () => {
    const { hub, ask, clock, assignees } = await openOffice({ store: newStore(), routing: { fallback: "p4" } });
    await hub.people.put({ id: "p1", deputy: "p3" });
    const { id } = await ask({ to: { people: ["p1"], strict: true }, escalate: ["1h", { after: "1h", to: "sales" }] });
    for (const actor of [{ by: "p1" }, ADMIN]) {
      expect((await failure(hub.questions.handOver(id, { ...actor, to: "p2" }))).message).toContain("strict");
    }
    for (const _ of [1, 2]) await clock.advance("1h");
    expect(await assignees(id)).toEqual(["p1"]);
    await hub.people.deactivate("p1");
    expect(await hub.questions.get(id)).toMatchObject({ status: "open", assignees: [], alert: expect.any(String) });
  });

  test("inside a strict audience a question moves freely, and whoever leaves the group loses it", async () => {
    const { hub, ask, assignees } = await openOffice({ store: newStore() });
    const { id, assignees: first } = await ask({ to: { ...FINANCE, best: true, strict: true } });
    const other = first[0] === "p1" ? "p2" : "p1";
    await hub.questions.handOver(id, { by: first[0], to: other });
    await hub.people.put({ id: "p3", groups: ["finance"] });
    await hub.people.put({ id: other, groups: [] });
    expect((await failure(hub.answer(id, { by: other, ...APPROVE }))).code).toBe("forbidden");
    expect(await assignees(id)).toEqual(["p3"]);
  });
});

test("who could decide alone, and which approvers are enough", async () => {
  const { hub, ask } = await openOffice();
  await hub.people.deactivate("p4");
  const { directory, lifecycle, foundation } = partsOf(hub);
  const identities = await directory.identities(foundation.store);
  const alone = async (options, isRouted = true) => {
    const question = await lifecycle.load((await ask(options)).id);
    const judged = isRouted ? question : { ...question, progress: {} };
    return ["p1@example.com", "p2", "p3", "p4"].filter((name) => couldDecideAlone(judged, name, identities));
  };
  expect(await alone({})).toEqual(["p1@example.com", "p2", "p3"]);
  for (const isRouted of [true, false]) {
    expect(await alone({ to: FINANCE, requester: "p1", quorum: EXCLUDING }, isRouted)).toEqual(["p2"]);
    expect(await alone({ to: FINANCE, quorum: 2 }, isRouted)).toEqual([]);
  }
  const quorum = { approvals: 2, veto: true, excludeRequester: false };
  const meets = (to, ...approvers: string[]) => meetsRequirement({ to, quorum }, approvers, identities);
  expect(meets(FINANCE, "p1", "p2@example.com")).toBe(true);
  expect([meets(FINANCE, "p1", "UP1"), meets(FINANCE, "p1", "p3"), meets("sales", "p3", "p4")]).not.toContain(true);
});
