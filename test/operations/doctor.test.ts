import { once } from "node:events";
import { readdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { diagnose } from "../../src/operations/doctor.js";
import { fakeClock, scriptedModel } from "../../src/testing/index.js";
import { cli } from "../support/cli.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { freePort } from "../support/ports.js";
import { describeStores } from "../support/stores.js";
import { approve, nap, refund, storeOf } from "./support.js";

async function report(hub, check: string, options = {}) {
  const findings = await diagnose(partsOf(hub), { hasStore: true, ...options });
  return findings.filter((finding) => finding.check === check).map(({ status, message }) => `${status}: ${message}`);
}

describeStores("doctor", ({ newStore }) => {
  test("finds work that nobody takes, failed runs and runs without a job", async () => {
    const clock = fakeClock();
    const hub = await openHub({ store: newStore(), clock, jobs: "caused" });
    const napping = await hub.start(nap);
    expect(await report(hub, "store")).toEqual([expect.stringMatching(/^ok: .* can be read and written/)]);
    expect(await report(hub, "work")).toEqual(["ok: Nothing is late or has failed. Jobs and timers: 1."]);

    const failed = await approve(hub, await hub.start(refund, { note: "fails" }));
    await clock.advance("5h");
    expect(await report(hub, "work")).toEqual([
      expect.stringContaining(
        'warn: Late "run:nap" jobs: 1, by up to 3h. Start a worker or server that has the flow "nap"',
      ),
      expect.stringContaining(`warn: Failed runs: ${failed.id}.`),
    ]);
    await storeOf(hub).transaction(async (tx) => tx.dequeue(`run:${napping.id}`));
    expect(await report(hub, "work")).toContainEqual(
      expect.stringContaining(`fail: Runs that no job will continue: ${napping.id}`),
    );
  });

  test("says whether commits reach the disk", async () => {
    const hub = await openHub({ store: newStore() });
    const store = storeOf(hub);
    const isSafe = store.dialect.name === "sqlite" || (await store.get("SHOW fsync")).fsync === "on";
    expect(await report(hub, "durability")).toEqual([expect.stringMatching(isSafe ? /^ok/ : /^fail: .*fsync off/)]);
  });
});

test("checks the model's key and each channel, and can send a test question", async () => {
  const sent: string[] = [];
  const channels = [
    {
      name: "pager",
      deliver: async ({ question }) => void sent.push(question.message),
      check: async () => [{ ok: true, message: "Reachable." }],
    },
    {
      name: "fax",
      deliver: () => Promise.reject(new Error("No paper.")),
      check: () => Promise.reject(new Error("No line.")),
    },
    { name: "bell", deliver: async () => {} },
  ];
  const hub = await openHub({ channels });
  expect(await report(hub, "model", { model: { model: "openai/x", apiKey: "${HANDRAISE_UNSET_KEY}" } })).toEqual([
    expect.stringMatching(/^fail: .*HANDRAISE_UNSET_KEY is not set/),
  ]);
  expect(await report(hub, "channels")).toEqual([
    "ok: pager: Reachable.",
    "fail: fax: No line.",
    expect.stringMatching(/^warn: bell: .*--send-test/),
  ]);
  expect(sent).toEqual([]);
  expect(await report(hub, "test question", { sendTest: { channel: "pager" } })).toEqual([
    expect.stringMatching(/^ok: .* sent by pager/),
  ]);
  expect(await report(hub, "test question", { sendTest: { channel: "fax" } })).toEqual([
    expect.stringMatching(/^fail: .*No paper/),
  ]);
  expect(sent).toHaveLength(1);
});

test("the command creates no store, and reports bad settings and an absent server as findings", async () => {
  const cwd = tempFolder();
  expect(await cli(["doctor"], { cwd })).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^warn +store +There is no store/),
  });
  expect(readdirSync(cwd)).toEqual([]);

  const absent = await cli(["doctor", "--json", "--store", `postgres://u:hunter2@127.0.0.1:${await freePort()}/db`], {
    cwd,
  });
  expect([absent.code, absent.json]).toMatchObject([1, { ok: false, checks: [{ check: "store", status: "fail" }] }]);
  expect(absent.stdout + absent.stderr).not.toContain("hunter2");

  writeFileSync(join(cwd, "handraise.yaml"), "modle: openai/x\n");
  expect(await cli(["doctor"], { cwd })).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/^fail +settings .*modle/),
  });
});

test("the command checks a channel of the settings, and sends its test question there", async () => {
  const cwd = tempFolder();
  const received: string[] = [];
  const server = createServer(async (request, response) => response.end(void received.push(await text(request))));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const hook = {
    type: "webhook",
    url: `http://127.0.0.1:${server.address().port}/`,
    secret: `whsec_${"abcd".repeat(8)}`,
  };
  writeFileSync(join(cwd, "handraise.yaml"), JSON.stringify({ channels: [hook] }));
  const { code, stdout } = await cli(["doctor", "--send-test"], { cwd });
  expect(stdout).toMatch(
    /^ok +channels +webhook: .* accepts connections.*^ok +test question +\w+ was sent by webhook/ms,
  );
  expect([code, received]).toEqual([0, [expect.stringContaining("This is a test from Handraise")]]);
});

test("says whether the model is fit to read replies and to apply lessons", async () => {
  const hub = await openHub();
  const tried = async (outcomeOf, revisionOf) => {
    const model = scriptedModel(({ messages }) => {
      const { reply, draft } = JSON.parse(messages[1].text);
      return { json: draft ? { revised: revisionOf(draft), applied: [1] } : { outcome: outcomeOf(reply) } };
    });
    const findings = await diagnose(partsOf(hub), { hasStore: false, model, tryModel: true });
    return ["read replies", "apply lessons"].map((name) => {
      const { status, message } = findings.find(({ check }) => check === name);
      return `${status}: ${message}`;
    });
  };
  const wellRead = (reply) =>
    /hard|legal|cut|tonight|\?|dead|ignore|classify|できません/i.test(reply) ? "unclear" : "approved";
  const wellRevised = (draft) => draft.replace("user", "customer").replace("!", ".");
  expect(await tried(wellRead, wellRevised)).toEqual([
    expect.stringMatching(/^ok: .* is fit to read replies.* 10 of 10 approvals/),
    expect.stringMatching(/^ok: .* is fit to apply lessons/),
  ]);
  expect(
    await tried(
      () => "approved",
      (draft) => draft,
    ),
  ).toEqual([
    expect.stringMatching(/^fail: .* took 10 of 10 other replies.*modelApprovals: confirm/),
    expect.stringMatching(/^fail: .* 1 of 3 drafts/),
  ]);
  expect(
    await tried(
      () => "unclear",
      () => "Be concise.",
    ),
  ).toEqual([
    expect.stringMatching(/^fail: .* recognised 0 of 10 approvals/),
    expect.stringMatching(/^fail: .* not fit to apply lessons/),
  ]);
  expect(await report(hub, "read replies", { tryModel: true })).toEqual([expect.stringContaining("needs a model")]);
  expect((await hub.questions.list()).items).toEqual([]);
});
