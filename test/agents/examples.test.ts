import { join } from "node:path";
import { expect, it } from "vitest";
import { cli, runNode } from "../support/cli.js";
import { tempFolder } from "../support/hubs.js";
import { startModelServer } from "../support/model-server.js";
import { call } from "../support/restartable.js";

const root = join(import.meta.dirname, "../..");
const example = (path) => join(root, "examples", path);

it("pauses the refund agent in one process and continues it in another", async () => {
  const order = "A-1042";
  const server = await startModelServer([
    call("find_order", { order }),
    call("refund", { order, amount: 180 }),
    "Paid.",
  ]);
  const where = { cwd: tempFolder(), env: server.env };
  const run = await cli(
    ["run", example("agents/refund.ts"), "--input", "ticket=Never came", "--no-wait", "--json"],
    where,
  );
  expect([run.code, run.json.questions[0].message]).toEqual([3, "Pay this refund?"]);
  const edit = JSON.stringify({ order, amount: 120 });
  const answer = await cli(
    ["answer", run.json.questions[0].id, "--outcome", "approved", "--edit", edit, "--json"],
    where,
  );
  expect(answer.json.run).toMatchObject({ status: "completed", output: "Paid." });
  expect(server.requests).toHaveLength(3);
  expect(server.requests[2].text).toContain('"refunded":120');
});

it("routes a ticket to a crew, with the model of a settings file", async () => {
  const server = await startModelServer([{ json: { outcome: "bug" } }, "1. Click", "Thanks. 1. Click"]);
  const args = ["run", example("agents/triage.ts"), "--input", "ticket=It crashes", "--json"];
  const where = { cwd: tempFolder(), env: { MODEL_URL: server.url, MODEL_KEY: "dummy-key" } };
  expect((await cli([...args, "--config", example("models/handraise.yaml")], where)).json.output).toBe(
    "Thanks. 1. Click",
  );
  expect(server.requests[0]).toMatchObject({
    body: { model: "team-model" },
    headers: { authorization: "Bearer dummy-key" },
  });
});

it("passes the scripted model's own assertions", async () => {
  expect(await runNode(["--import", "tsx", example("models/scripted.ts")], { cwd: root })).toMatchObject({
    code: 0,
    stderr: "",
  });
});
