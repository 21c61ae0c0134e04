import { expect, test } from "vitest";
import { failure } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { openTeam, results, told } from "./team.js";

const AWAY = [{ from: "2030-01-07", until: "2030-01-11" }];
const roster = (changes = {}) =>
  [
    { id: "p1", groups: ["finance"], skills: { billing: 0.9 } },
    { id: "p2", groups: ["finance"], skills: { billing: 0.6 } },
    { id: "p3", groups: ["legal"], skills: { contracts: 0.8 } },
    { id: "lead", groups: ["leads"] },
  ].map((person) => ({ ...person, ...changes[person.id] }));

describeStores("routing", ({ newStore }) => {
  const team = (changes = {}, routing = {}) => openTeam(roster(changes), { store: newStore(), routing });

  test("`to` names people, groups, skills or the best, each with reasons", async () => {
    const { ask } = await team();
    for (const [to, expected, reason] of [
      ["p3", ["p3"], "is named in the question"],
      ["Finance", ["p1", "p2"], "is in the group finance"],
      [["p1", "finance", "legal"], ["p1", "p2", "p3"], "is named in the question"],
      [{ skills: ["contracts"] }, ["p3"], "declares contracts at 0.8"],
      [{ skills: ["billing"], best: false }, ["p1", "p2"], "declares billing at 0.9"],
      [{ groups: ["finance"], best: true }, ["p1"], "is in the group finance"],
      ["best", ["p1"], "declares billing at 0.9"],
    ]) {
      const { assignees, assignments } = await ask({ to, topic: "billing" });
      expect(assignees).toEqual(expected);
      expect(assignments[0].reasons).toContain(reason);
    }
  });

  test("a dry run gives the same choice, says who was passed over and why, and asks nobody", async () => {
    const { hub, ask, news } = await team({ p1: { hours: "mon-fri 09:00-17:00", timeZone: "America/New_York" } });
    const route = await hub.people.route({ topic: "billing" });
    expect(route.passedOver.find(({ person }) => person === "p1").reasons[0]).toBe(
      "is outside their working hours until 2030-01-07 09:00 America/New_York",
    );
    expect([await news(), (await hub.questions.list()).items]).toEqual([[], []]);
    expect((await ask({ to: "best", topic: "billing" })).assignments).toEqual(route.assignments);
    expect(route.assignments.map(({ person }) => person)).toEqual(["p2"]);
    expect(
      (await hub.people.route({ topic: "billing", at: new Date("2030-01-07T15:00Z") })).assignments[0].person,
    ).toBe("p1");
  });

  test("equals share the load", async () => {
    const { ask } = await team();
    const chosen = [];
    for (let turn = 0; turn < 8; turn++)
      chosen.push(...(await ask({ to: { groups: ["finance"], best: true } })).assignees);
    expect(chosen.filter((person) => person === "p1")).toHaveLength(4);
  });

  test("a newcomer with the skill gets one routine question in ten, and no urgent one", async () => {
    const { hub, ask } = await team();
    await hub.people.record(results("p1", "billing", 30));
    const answerer = async (priority) => {
      const { id, assignees } = await ask({ to: "best", topic: "billing", priority });
      await hub.answer(id, { by: assignees[0], outcome: "approved" });
      return assignees[0];
    };
    const chosen = [];
    for (let turn = 0; turn < 10; turn++) chosen.push(await answerer("urgent"), await answerer("normal"));
    expect(chosen).toEqual([...Array(19).fill("p1"), "p2"]);
  });

  test("a deputy stands in during leave, and so does the deputy's deputy", async () => {
    const { hub, ask, clock } = await team({
      p1: { leave: AWAY, deputy: "p2" },
      p2: { leave: [{ ...AWAY[0], deputy: "p3" }] },
    });
    const { id, assignments } = await ask({ to: "p1" });
    expect(assignments).toMatchObject([
      { person: "p3", standsInFor: "p1", reasons: ["stands in for p1, who is on leave until 2030-01-11"] },
    ]);
    expect((await failure(hub.answer(id, { by: "p1", text: "approved" }))).code).toBe("forbidden");
    await clock.advance("5d");
    expect((await ask({ to: "p1" })).assignees).toEqual(["p1"]);
  });

  test("open questions move when leave starts", async () => {
    const { ask, news, assignees } = await team({
      p1: { leave: [{ from: "2030-01-08", until: "2030-01-09" }], deputy: "p3" },
    });
    const question = await ask({ to: "p1" });
    expect(await news("14h")).toEqual([told("p1", question)]);
    expect(await news("1h")).toEqual([told("p3", question)]);
    expect(await assignees(question)).toEqual(["p3"]);
  });

  test("deputies who are away for each other do not loop, and the question waits for a return, with an alert", async () => {
    const { hub, ask, news } = await team({ p1: { leave: AWAY, deputy: "p2" }, p2: { leave: AWAY, deputy: "p1" } });
    const question = await ask({ to: "p1" });
    expect(question.alert).toBe("Nobody is eligible. p1 is on leave until 2030-01-11.");
    expect(await news()).toMatchObject([{ type: "alert" }]);
    expect(await news("5d")).toEqual([told("p1", question)]);
    expect((await hub.questions.get(question.id)).alert).toBeUndefined();
  });

  test("with nobody eligible it alerts once, is open to nobody, and goes to the first who becomes eligible", async () => {
    const { hub, ask, news, assignees } = await team();
    const [question, twin] = [await ask({ to: { groups: ["audit"] } }), await ask({ to: { groups: ["audit"] } })];
    expect(question).toMatchObject({ status: "open", assignees: [] });
    expect(await news()).toMatchObject([{ type: "alert", message: expect.stringContaining('"audit" has no members') }]);
    expect(hub.logged).toHaveLength(1);
    expect((await hub.audit.list({ type: "question.unroutable" })).items).toHaveLength(2);
    expect((await failure(hub.answer(question.id, { by: "p1", outcome: "approved" }))).code).toBe("forbidden");
    await hub.people.put({ id: "p3", groups: ["audit"] });
    expect(new Set(await news())).toEqual(new Set([told("p3", question), told("p3", twin)]));
    expect(await assignees(question)).toEqual(["p3"]);
  });

  test.each([
    ["a skill that nobody has", { to: { skills: ["tax"] } }, ["lead"], "lacks the skill tax"],
    ["a misspelt group", { to: "finanse" }, ["finanse", "lead"], 'Did you mean "finance"?'],
    ["a quorum larger than the group", { to: "finance", quorum: 3 }, ["p1", "p2", "lead"], "2 of 3"],
    ["a deadline before they are at work", { to: "p3", deadline: "1h" }, ["p3", "lead"], "before the deadline"],
    [
      "only the requester",
      { to: "p1", requester: "p1", quorum: { approvals: 1, excludeRequester: true } },
      ["p1", "lead"],
      "is the requester",
    ],
  ])("%s is an alert and goes to the fallback", async (_, options, expected, cause) => {
    const { ask, news } = await team({ p3: { hours: "sat 09:00-12:00" } }, { fallback: "leads" });
    expect((await ask(options)).assignees).toEqual(expected);
    expect((await news()).find(({ type }) => type === "alert").message).toContain(cause);
  });

  test("a quorum gets that many of the best, without the requester", async () => {
    const { ask } = await team({ p3: { skills: { billing: 0.3 } } });
    const quorum = { approvals: 2, excludeRequester: true };
    expect((await ask({ to: "best", topic: "billing", quorum, requester: "p1" })).assignees).toEqual(["p2", "p3"]);
  });

  test("deactivating someone moves their questions, frees their claims and bars them", async () => {
    const { hub, ask } = await team({ p1: { deputy: "p3" } });
    const [named, best, shared] = [
      await ask({ to: "p1" }),
      await ask({ to: "best", topic: "billing" }),
      await ask({ to: "finance" }),
    ];
    const anyone = await ask();
    await hub.questions.claim(anyone.id, { by: "p1" });
    expect((await hub.people.deactivate("p1")).moved).toEqual([
      { question: named.id, to: ["p3"] },
      { question: best.id, to: ["p2"] },
      { question: shared.id, to: ["p2"] },
    ]);
    expect((await failure(hub.answer(anyone.id, { by: "p1", outcome: "approved" }))).message).toContain("deactivated");
    expect((await hub.answer(anyone.id, { by: "p2", outcome: "approved" })).status).toBe("decided");
  });

  test("someone who voted and then left does not vote again through their deputy", async () => {
    const { hub, ask, assignees } = await team({ p1: { deputy: "p3" } });
    const question = await ask({ to: ["p1", "p2"], quorum: 2 });
    await hub.answer(question.id, { by: "p1", outcome: "approved" });
    await hub.people.deactivate("p1");
    expect(await assignees(question)).toEqual(["p1", "p2"]);
  });

  test("declining goes to the next best within the audience, never back, and then to the fallback", async () => {
    const { hub, ask } = await team({}, { fallback: "lead" });
    const { id } = await ask({ to: { skills: ["billing"] } });
    expect((await hub.questions.decline(id, { by: "p1", note: "Not my region" })).assignees).toEqual(["p2"]);
    expect((await hub.questions.decline(id, { by: "p2" })).assignees).toEqual(["lead"]);
    expect((await hub.questions.decline(id, { by: "lead" })).alert).toContain("p1 has passed it on");
  });

  test("a hand-over carries its note, and is refused for someone unknown or deactivated", async () => {
    const { hub, ask, news } = await team({ p2: { active: false } });
    const question = await ask({ to: "p1" });
    await news();
    expect((await failure(hub.questions.handOver(question.id, { by: "p1", to: "laed" }))).message).toContain('"lead"?');
    expect((await failure(hub.questions.handOver(question.id, { by: "p1", to: "p2" }))).message).toContain(
      "deactivated",
    );
    const handed = await hub.questions.handOver(question.id, { by: "p1", to: "p3", note: "A legal case" });
    expect(handed).toMatchObject({ assignees: ["p3"], comments: [{ by: "p1", text: "A legal case" }] });
    expect(await news()).toEqual([told("p3", question)]);
  });

  test("without a roster, names are taken as they are", async () => {
    const { ask, hub } = await openTeam([], { store: newStore() });
    expect((await ask({ to: ["p1", "p2"] })).assignees).toEqual(["p1", "p2"]);
    expect(hub.logged).toEqual([]);
    expect((await ask({ to: "best" })).alert).toBe("Nobody is eligible. The roster is empty.");
  });
});
