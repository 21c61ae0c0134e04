import { expect, test } from "vitest";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { openTeam, REVIEW, told } from "./team.js";

const roster = (first = {}) => [
  { id: "p1", groups: ["finance"], skills: { billing: 0.9 }, ...first },
  { id: "p2", groups: ["finance"], skills: { billing: 0.6 } },
  { id: "lead", groups: ["leads"] },
];
const kinds = (news) => news.map(({ type, person }) => `${type} ${person}`).sort();
const approve = (hub, { id }, by) => hub.answer(id, { by, outcome: "approved" });

describeStores("policies", ({ newStore }) => {
  const team = (first = {}, routing = {}) => openTeam(roster(first), { store: newStore(), routing });

  test("remind, escalate twice and expire, across a restart", async () => {
    const store = newStore();
    const before = await openTeam(roster(), { store });
    const escalate = ["2h", { after: "3h", to: "leads" }];
    const { id } = await before.ask({ to: "best", topic: "billing", remind: "1h", escalate, deadline: "5h 30m" });
    await before.hub.questions.claim(id, { by: "p1" });
    expect(kinds(await before.news("59m"))).toEqual(["question p1"]);
    await before.hub.close();

    const { hub, news } = await openTeam([], { store, clock: before.clock });
    expect(kinds(await news("1m"))).toEqual(["reminder p1"]);
    expect(kinds(await news("1h"))).toEqual(["question p2"]);
    expect(await hub.questions.get(id)).toMatchObject({ assignees: ["p1", "p2"], claimedBy: null });
    expect(kinds(await news("1h"))).toEqual(["reminder p2"]);
    expect(kinds(await news("2h"))).toEqual(["question lead"]);
    expect(await news("1d")).toEqual([]);
    expect(await hub.questions.get(id)).toMatchObject({ status: "expired", decision: null });
  });

  test("reminders repeat, wait for working hours, spare those who voted, and stop with the decision", async () => {
    const { hub, ask, news } = await team({ hours: "mon-fri 09:00-10:30" });
    const question = await ask({ to: "finance", quorum: 2, remind: { every: "1h", times: 5 } });
    await news();
    await approve(hub, question, "p2");
    expect(kinds(await news("1h"))).toEqual(["reminder p1"]);
    expect(await news("22h")).toEqual([]);
    expect(kinds(await news("1h"))).toEqual(["reminder p1"]);
    await approve(hub, question, "p1");
    expect(await news("3d")).toEqual([]);
  });

  test("a question for anyone is reminded of on the channel, and escalates to a person", async () => {
    const { ask, news } = await team();
    await ask({ remind: "1h", escalate: { after: "90m", to: "lead" } });
    expect(kinds(await news("1h"))).toEqual(["question null", "reminder null"]);
    expect(kinds(await news("30m"))).toEqual(["question lead"]);
  });

  test("the next best is never sought outside the group that was asked", async () => {
    const { ask, news, assignees } = await team();
    const question = await ask({ to: "finance", escalate: "1h" });
    await news();
    expect(await news("1h")).toMatchObject([
      { type: "alert", message: expect.stringContaining("could not be escalated") },
    ]);
    expect(await assignees(question)).toEqual(["p1", "p2"]);
  });

  test("outside hours a question waits, though it can be answered, and an urgent one breaks through", async () => {
    const { hub, ask, news } = await team({ hours: "mon-fri 09:00-17:00", timeZone: "America/New_York" });
    const [waiting, early, urgent] = [
      await ask({ to: "p1" }),
      await ask({ to: "p1" }),
      await ask({ to: "p1", priority: "urgent" }),
    ];
    expect(waiting.assignments[0].held).toEqual({ why: "hours", until: "2030-01-07T14:00:00.000Z" });
    expect((await approve(hub, early, "p1")).status).toBe("decided");
    expect(await news("4h 59m")).toEqual([told("p1", urgent)]);
    expect(await news("1m")).toEqual([told("p1", waiting)]);
  });

  test("past the open limit questions queue by priority, or go elsewhere", async () => {
    const { hub, ask, news } = await team({ limits: { open: 1 } });
    const [first, normal, high] = [
      await ask({ to: "p1" }),
      await ask({ to: "p1" }),
      await ask({ to: "p1", priority: "high" }),
    ];
    expect(await news("1d")).toEqual([told("p1", first)]);
    const elsewhere = await ask({ to: "best", topic: "billing" });
    await approve(hub, first, "p1");
    expect(new Set(await news())).toEqual(new Set([told("p2", elsewhere), told("p1", high)]));
    await hub.people.put({ id: "p1", limits: {} });
    expect(await news()).toEqual([told("p1", normal)]);
  });

  test("the hourly limit counts what was sent, answered or not", async () => {
    const { hub, ask, news } = await team({ limits: { perHour: 2 } });
    await approve(hub, await ask({ to: "p1" }), "p1");
    await news("30m");
    for (let count = 0; count < 3; count++) await ask({ to: "p1" });
    expect([
      (await news("29m")).length,
      (await news("1m")).length,
      (await news("29m")).length,
      (await news("1m")).length,
    ]).toEqual([1, 1, 0, 1]);
  });

  test("two processes asking at once do not exceed a limit", async () => {
    const store = newStore();
    const one = await openTeam(roster({ limits: { open: 3 } }), { store });
    const two = await openTeam([], { store, clock: one.clock });
    const asked = await Promise.all(
      Array.from({ length: 20 }, (_, index) => (index % 2 ? one : two).ask({ to: "p1" })),
    );
    expect(asked.filter(({ assignments }) => !assignments[0].held)).toHaveLength(3);
  });

  test("low priority comes as one digest of what is still open, unless its deadline is near", async () => {
    const { hub, ask, news } = await team();
    const low = { to: "p1", priority: "low" };
    const [first, gone, second, pressing] = [
      await ask(low),
      await ask(low),
      await ask(low),
      await ask({ ...low, deadline: "4h" }),
    ];
    await hub.withdraw(gone.id);
    expect(await news("2h")).toEqual([told("p1", pressing)]);
    const digests = await news("1h");
    expect(digests).toMatchObject([{ type: "digest", person: "p1" }]);
    expect(digests[0].questions.sort()).toEqual([first.id, second.id].sort());
    expect(await news("1d")).toEqual([]);
  });

  test("a flood from one flow is held back with one alert, and drains in digests; others get through", async () => {
    const { ask, news } = await team({}, { flood: { questions: 5, per: "10m" } });
    for (let count = 0; count < 65; count++) await ask({ kind: `loop/step${count % 2}` });
    expect(kinds(await news())).toEqual(["alert null", ...Array(5).fill("question null")]);
    const passing = [await ask({ kind: "other/step" }), await ask({ kind: "loop/step0", priority: "urgent" })];
    expect(new Set(await news())).toEqual(new Set(passing.map((question) => told(null, question))));
    const sizes = async () => (await news("10m")).map(({ type, questions }) => [type, questions.length]);
    expect([await sizes(), await sizes(), await sizes()]).toEqual([[["digest", 50]], [["digest", 10]], []]);
  });

  test("a flow whose questions get answered is no flood", async () => {
    const { hub, ask, news } = await team({}, { flood: { questions: 3 } });
    for (let count = 0; count < 10; count++) {
      const question = await ask({ kind: "busy/step" });
      expect(await news()).toEqual([told(null, question)]);
      await approve(hub, question, "p1");
    }
  });

  test("a quorum needs different people, bars the requester, and yields to a veto", async () => {
    const { hub, ask } = await team();
    const options = { to: ["finance", "lead"], requester: "lead", quorum: { approvals: 2, excludeRequester: true } };
    const [passing, vetoed] = [await ask(options), await ask(options)];
    expect((await failure(approve(hub, passing, "lead"))).code).toBe("forbidden");
    const statuses = [];
    for (const by of ["p1", "p1", "p2"]) statuses.push((await approve(hub, passing, by)).status);
    expect(statuses).toEqual(["recorded", "recorded", "decided"]);
    await approve(hub, vetoed, "p1");
    expect((await failure(hub.questions.handOver(vetoed.id, { by: "p1", to: "lead" }))).code).toBe("forbidden");
    const { question } = await hub.answer(vetoed.id, { by: "p2", outcome: "rejected" });
    expect(question.decision).toMatchObject({ outcome: "rejected", source: "quorum" });
  });

  test("the requester is known by address or in another case, and cannot choose or keep out the approver", async () => {
    const { hub, ask } = await team({ contacts: { email: "p1@example.com" } });
    const options = { to: "finance", quorum: { approvals: 1, excludeRequester: true } };
    for (const requester of ["P1@example.com", "P1"]) {
      const question = await ask({ ...options, requester });
      const attempts = [
        approve(hub, question, "p1"),
        hub.questions.handOver(question.id, { by: "p1", to: "lead" }),
        hub.questions.claim(question.id, { by: "p1" }),
      ];
      expect(await Promise.all(attempts.map(failure))).toMatchObject(Array(3).fill({ code: "forbidden" }));
    }
    expect((await hub.people.route({ ...options, to: "p1", requester: "P1" })).alert).toContain("is the requester");
    const byStranger = await ask({ quorum: options.quorum, requester: "guest" });
    expect((await failure(approve(hub, byStranger, "Guest"))).code).toBe("forbidden");
    await hub.people.import("id,name\np3,Clerk\np4,Clerk");
    expect((await failure(ask({ ...options, requester: "clerk" }))).message).toContain("p3 or p4");
  });

  test("a requester who is away has no place for a deputy to take", async () => {
    const { ask } = await team({ deputy: "lead", leave: [{ from: "2030-01-01", until: "2030-01-31" }] });
    const question = await ask({ to: ["p1", "p2"], requester: "p1", quorum: { approvals: 2, excludeRequester: true } });
    expect(question).toMatchObject({ assignees: ["p2"], alert: expect.stringContaining("1 of 2") });
  });

  test("votes that can no longer agree bring in another person, or else an alert", async () => {
    const { hub, ask, news } = await team();
    const split = async (to) => {
      const { id } = await ask({ to, topic: "billing", quorum: 2, outcomes: ["east", "west"] });
      await hub.answer(id, { by: "p1", outcome: "east" });
      return (await hub.answer(id, { by: "p2", outcome: "west" })).question;
    };
    const stuck = await split("finance");
    expect(stuck.alert).toBe("The votes disagree. Nobody else is eligible.");
    expect(kinds(await news())).toContain("alert null");
    const widened = await split("best");
    expect(await news()).toContainEqual(told("lead", widened));
    expect((await hub.answer(widened.id, { by: "lead", outcome: "west" })).status).toBe("decided");
  });

  test("a limit does not hide a question that silence would approve", async () => {
    const { ask, news } = await team({ limits: { open: 1 }, hours: "mon-fri 09:00-17:00" });
    const timed = (onExpiry) => ask({ to: "p1", deadline: "2d", onExpiry });
    const [first, , passing] = [await ask({ to: "p1" }), await timed("rejected"), await timed("approved")];
    expect(new Set(await news("10h"))).toEqual(new Set([told("p1", first), told("p1", passing)]));
    const overnight = [await timed("approved"), await timed("approved")];
    expect(new Set(await news("14h"))).toEqual(new Set(overnight.map((question) => told("p1", question))));
  });

  test("a claim keeps others out until it is released", async () => {
    const { hub, ask } = await team();
    const question = await ask({ to: "finance" });
    await hub.questions.claim(question.id, { by: "p1" });
    expect((await failure(approve(hub, question, "p2"))).code).toBe("claimed");
    await hub.questions.release(question.id, { by: "p1" });
    expect((await approve(hub, question, "p2")).status).toBe("decided");
  });
});

test.each([
  [{ remind: "soon" }, "not a duration"],
  [{ remind: 0 }, "longer than nothing"],
  [{ remind: { every: "1h" } }, "remind.times"],
  [{ escalate: { afer: "1h" } }, 'Did you mean "after"?'],
  [{ escalate: { after: "1h", to: [] } }, "names nobody"],
  [{ freeText: true, quorum: 2 }, "cannot go with a quorum"],
])("the policy %j is refused", async (policy, cause) => {
  const error = await failure((await openHub()).ask({ ...REVIEW, ...policy }));
  expect(error).toMatchObject({ code: "invalid_question", message: expect.stringContaining(cause) });
});

test.each([{ fallback: [] }, { digestEvery: "0s" }, { flood: { questions: 0 } }, { flod: false }])(
  "the setting %j is refused",
  async (routing) => {
    expect((await failure(openHub({ routing }))).code).toBe("invalid_config");
  },
);
