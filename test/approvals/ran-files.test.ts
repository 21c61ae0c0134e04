import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { loadFlow } from "../../src/index.js";
import { failure, openHub, tempFolder } from "../support/hubs.js";

const FLOW = `
schema: handraise.flow/v1
name: refund
methods:
  quote:
    start: true
    do: { call: expression, expr: "100" }
    human_feedback:
      message: Pay it?
      emit: [approved, rejected]
      edit: { type: [number, "null"], maximum: 100000 }
      to: "\${output > 500 ? 'p2' : 'p1'}"
  pay:
    listen: approved
    do: { call: expression, expr: outputs.quote }
`;

it("a flow file's gate takes only a valid edit, from those whom it would have gone to", async () => {
  const file = join(tempFolder(), "flow.yaml");
  writeFileSync(file, FLOW);
  const hub = await openHub();
  const run = await hub.start(await loadFlow(file));
  const approve = ({ questions }, by, edited) => hub.answer(questions[0].id, { by, outcome: "approved", edited });
  for (const edited of [null, 100_001]) expect((await failure(approve(run, "p1", edited))).code).toBe("invalid_answer");
  await approve(run, "p1", 90_000);
  const again = await hub.runs.wait(run.id);
  expect(again.questions).toMatchObject([{ to: "p2", content: 90_000 }]);
  await approve(again, "p2", undefined);
  expect(await hub.runs.wait(run.id)).toMatchObject({ status: "completed", output: 90_000 });
});
