import { loadFlow } from "../../src/formats/load.js";
import { folderWith } from "../support/folder.js";
import { openHub } from "../support/hubs.js";

/** Writes `flow.yaml` and `files`, and starts the flow. */
export async function start(text, { files = {}, inputs = {}, allowCode = false, ...hubOptions } = {}) {
  const folder = folderWith({ "flow.yaml": text, ...files });
  const hub = await openHub(hubOptions);
  const run = await hub.start(await loadFlow(folder.path("flow.yaml"), { allowCode }), inputs);
  return { ...folder, hub, run, answer: (reply) => answerRun(hub, run.id, reply) };
}

/** Answers the run's first open question, and gives the run when it next rests. */
export async function answerRun(hub, runId, reply) {
  const [question] = (await hub.runs.get(runId)).questions;
  await hub.answer(question.id, { by: "p1", ...reply });
  await hub.idle();
  return hub.runs.wait(runId);
}

/** A flow of one starting step. */
export const only = (action, more = "") => `name: f\nmethods:\n  only:\n    start: true\n    do: ${action}\n${more}`;
