import { expect, test } from "vitest";
import { githubStandIn, githubUser } from "./support/github-stand-in.js";
import { openTeam, REFUND } from "./support/team.js";

async function setUp(settings = {}) {
  const repo = await githubStandIn();
  const warnings: string[] = [];
  const keep = (_fields: unknown, message: string) => void warnings.push(message);
  const options = { channels: [{ ...repo.settings, ...settings }], logger: { info() {}, warn: keep, error: keep } };
  const team = await openTeam(options, (id) => ({ github: githubUser(id) }));
  await team.hub.channels.start();
  /** The question after the next poll. */
  const polled = async (id: string) => {
    await team.clock.advance("30s");
    return team.settled(id);
  };
  return { repo, polled, warnings, ...team };
}

test("several people share one issue, which says once how it ended and is closed", async () => {
  const { repo, ask, polled, hub } = await setUp({ labels: ["review"] });
  const { id } = await ask({ to: ["p1", "p2"] });
  repo.write("p2", 1, "Rejected, wrong invoice");
  expect((await polled(id)).decision).toMatchObject({ by: "p2", outcome: "rejected", channel: "github" });
  expect(repo.issues).toMatchObject([{ labels: ["review"], state: "closed", state_reason: "completed" }]);
  expect(repo.posts().filter(({ text }) => text.includes("Decided as"))).toHaveLength(1);
  await hub.withdraw((await ask()).id);
  await hub.idle();
  expect(repo.issues[1]).toMatchObject({ state: "closed", state_reason: "not_planned" });
});

test("bots, apps, edited comments, strangers and its own posts decide nothing", async () => {
  const { repo, ask, polled, events } = await setUp();
  const { id } = await ask({ outcomes: undefined, to: ["p1", "p2"] });
  repo.write("p1", 1, "approved", { user: { id: 501, type: "Bot" } });
  repo.write("p1", 1, "approved", { performed_via_github_app: { id: 1 } });
  repo.edit(repo.write("p1", 1, "no"), "approved");
  repo.write("stranger", 1, `${id} approved`);
  await polled(id);
  expect((await polled(id)).answers).toEqual([]);
  expect(await events("answer.refused")).toMatchObject([{ actor: "github:599" }]);
  expect(repo.posts().slice(2)).toMatchObject([{ text: expect.stringContaining("An edited comment answers nothing") }]);
});

test.each(["edited", "deleted"])(
  "a vote that is %s no longer counts, and a wrong signature is refused",
  async (action) => {
    const { repo, ask, settled, url } = await setUp({ webhookSecret: "webhook-secret" });
    repo.webhook = `${url}/channels/github/events`;
    const { id } = await ask({ to: ["p1", "p2"], quorum: 2 });
    const vote = repo.write("p1", 1, "approved");
    expect(await repo.announce(vote, "created", "another secret")).toBe(401);
    expect((await settled(id)).answers).toEqual([]);
    await repo.announce(vote);
    expect((await settled(id)).answers).toMatchObject([{ counted: true }]);
    await repo.announce(action === "edited" ? repo.edit(vote, "wait, wrong invoice") : vote, action);
    await repo.announce(repo.write("p2", 1, "approved"));
    expect((await settled(id)).status).toBe("open");
  },
);

test("on an issue that a question names, a comment has to name the question, and the issue stays open", async () => {
  const { repo, ask, polled, hub } = await setUp();
  repo.open({ title: "Release 2" });
  const first = await ask({ metadata: { github: 1 } });
  const second = await ask({ metadata: { github: "https://github.com/Acme/reviews/pull/1" } });
  repo.write("p1", 1, "approved");
  repo.write("p1", 1, `${second.id}: approved`);
  expect([(await polled(first.id)).status, (await polled(second.id)).status]).toEqual(["open", "decided"]);
  expect(repo.issues).toMatchObject([{ state: "open" }]);
  expect(repo.posts()[1].text).toContain(`comment with ${first.id} and then`);
  for (const github of ["other/repository#1", "1/../2", 77]) {
    const { id } = await ask({ metadata: { github } });
    expect(await hub.questions.deliveries(id)).toMatchObject([{ status: "failed" }]);
  }
});

test('once people are talking, "ok" is no answer, and an outcome is', async () => {
  const { repo, ask, polled } = await setUp();
  const { id } = await ask();
  repo.write("stranger", 1, "Can someone look at this today?");
  repo.write("p1", 1, "ok");
  expect((await polled(id)).answers).toEqual([]);
  expect(repo.posts().at(-1).text).toContain(`begin a comment with ${id}`);
  repo.write("p1", 1, "Approved.");
  expect((await polled(id)).status).toBe("decided");
});

test("a comment answers the version that was posted when it was written, not when it is read", async () => {
  const { repo, ask, polled, hub } = await setUp();
  const { id } = await ask({ to: ["p1", "p2"] });
  repo.write("p1", 1, "approved");
  await hub.questions.comment(id, { by: "agent", role: "asker", text: "CORRECTION: 1800" });
  await hub.channels.replay({ id: (await hub.questions.deliveries(id))[1].id });
  await hub.idle();
  expect(repo.posts().at(-1).text).toContain("CORRECTION: 1800");
  expect((await polled(id)).status).toBe("open");
  repo.write("p1", 1, "approved");
  expect((await polled(id)).status).toBe("decided");
});

test("second thoughts in the same poll stop an approval", async () => {
  const { repo, ask, polled } = await setUp();
  const { id } = await ask();
  repo.write("p1", 1, "approved");
  repo.write("p1", 1, "wait, which order is this?");
  expect((await polled(id)).status).toBe("open");
});

test("polling follows pages, costs nothing while nothing changes, and waits out a rate limit", async () => {
  const { repo, ask, polled, clock } = await setUp();
  const { id } = await ask();
  await polled(id);
  await polled(id);
  expect(repo.listsCharged).toBe(1);
  repo.fault = () => repo.refuse(403, "You have exceeded a secondary rate limit", { "retry-after": "120" });
  await polled(id);
  repo.fault = undefined;
  for (let count = 0; count < 230; count++) repo.write("stranger", 9, "Another matter");
  repo.write("p1", 1, "approved");
  await clock.advance("60s");
  expect((await polled(id)).status).toBe("open");
  expect((await polled(id)).status).toBe("decided");
});

test("nothing is posted to a public repository unless that is allowed, and then with a warning", async () => {
  const strict = await setUp();
  strict.repo.isPrivate = false;
  const [delivery] = await strict.hub.questions.deliveries((await strict.ask()).id);
  expect([delivery.error, strict.repo.issues]).toEqual([expect.stringContaining("is public"), []]);
  expect((await strict.hub.channels.check())[0]).toMatchObject({
    ok: false,
    message: expect.stringContaining("allowPublic"),
  });
  const allowed = await setUp({ allowPublic: true });
  allowed.repo.isPrivate = false;
  await allowed.ask();
  expect([allowed.repo.issues.length, allowed.warnings]).toEqual([1, [expect.stringContaining("is public")]]);
});

test("users' text mentions nobody and cannot leave its block, at any length", async () => {
  const { repo, ask } = await setUp();
  const content = "```\n@acme/all fixes #3\n````\n<!-- hidden -->";
  await ask({ message: "Tell @octo `now`?", content, outcomes: ["@yes", "no"], requester: "@someone" });
  await ask({ message: "`".repeat(4000), content: "`".repeat(90_000) });
  expect(repo.issues.map(({ title }) => title.includes("@"))).toEqual([false, false]);
  expect(repo.posts()[0].text).toContain(content);
  expect(repo.posts()[0].active.match(/[@#]\w+/g)).toEqual(["@p1"]);
});

test("it leaves out other questions, tenants that it does not list, and a contact that is a login", async () => {
  const { repo, ask, hub } = await setUp({ onlyWhenNamed: true });
  await ask();
  const acme = hub.tenant("acme");
  await acme.people.put({ id: "p1", contacts: { github: "501" } });
  await acme.ask({ ...REFUND, to: "p1", channels: ["github"] });
  await hub.people.put({ id: "p2", contacts: { github: "p2" } });
  const [delivery] = await hub.questions.deliveries((await ask({ to: "p2", channels: ["github"] })).id);
  expect(delivery).toMatchObject({ status: "unreachable", error: expect.stringContaining("numeric id") });
  expect(repo.issues).toEqual([]);
});
