import { strFromU8, unzipSync } from "fflate";
import { expect, it } from "vitest";
import { parse } from "yaml";
import { connect, loadFlows } from "../../src/index.js";
import { agent, chain, edge, human, node, tools, when, write } from "../chatdev/workflows.js";
import { eventually } from "../support/eventually.js";
import { startModelServer } from "../support/model-server.js";
import { call } from "../support/restartable.js";
import { ADMIN_TOKEN, openSocket, startServer } from "./support.js";

/** What ChatDev's front end does, as the reviewer p1. */
async function launch(review = {}) {
  const model = await startModelServer([call("save_file", { path: "out/a.txt", content: "made" }), "Saved"]);
  const graph = chain([agent("Maker", model, tools("save_file")), human("Review", review)]);
  graph.edges.push(edge("Review", "Maker", when({ any: ["AGAIN"] })));
  const { folder } = write({
    vars: { NOTE: "private" },
    graph: { ...graph, end: ["Review"], description: "Makes a file" },
  });
  const served = await startServer({ store: `${folder}/store.db`, flows: await loadFlows(folder) });
  for (const id of ["p1", "p2"]) await served.hub.people.put({ id });
  const reviewer = await served.as("p1", "reviewer");
  const page = await openSocket(served.url, { ...reviewer.headers, origin: served.url });
  await reviewer.post("/api/workflow/execute", {
    yaml_file: "flow.yaml",
    task_prompt: "Go",
    session_id: page.sessionId,
  });
  const { run_id: runId } = await page.next("workflow_started");
  return { ...served, ...page, reviewer, runId, status: async () => (await served.hub.runs.get(runId)).status };
}

it("gives a reviewer the graph, with no secret in it", async () => {
  const { reviewer } = await launch();
  expect((await reviewer.get("/api/workflows/flow.yaml/desc")).body).toEqual({ description: "Makes a file" });
  const { content } = (await reviewer.get("/api/workflows/flow.yaml/get")).body;
  expect(parse(content).graph.nodes).toMatchObject([{ id: "Maker", config: { api_key: "***" } }, { type: "human" }]);
  expect(content).not.toMatch(/stand-in-key|private/);
  const { nodes, edges } = JSON.parse((await reviewer.get("/api/vuegraphs/flow")).body.content);
  expect([nodes[0].position.x < nodes[1].position.x, edges.map(({ id }) => id)]).toEqual([
    true,
    ["Maker-Review", "Review-Maker"],
  ]);
  expect((await reviewer.get("/api/workflows/..%2Fflow.yaml/get")).status).toBe(404);
});

it("announces a file, serves it and the logs to the session's holder alone, and takes the answer", async () => {
  const { reviewer, next, send, sessionId, as, url, runId } = await launch();
  const { events } = await next("artifact_created");
  expect(events).toMatchObject([
    { node_id: "Maker", file_name: "a.txt", relative_path: "out/a.txt", change_type: "created" },
  ]);
  const paths = [`artifacts/${events[0].attachment_id}`, "download"].map((end) => `/api/sessions/${sessionId}/${end}`);
  expect((await reviewer.get(paths[0])).body.data_uri).toBe(`data:text/plain;base64,${btoa("made")}`);
  for (const other of [await as("p2", "reviewer"), await as("p1", "agent")]) {
    for (const path of paths) expect((await other.get(path)).status).toBe(400);
  }
  await next("human_input_required");
  const namesake = await as("p1", "agent");
  expect((await namesake.get(`/v1/runs/${runId}`)).status).toBe(404);
  expect((await namesake.get("/v1/questions")).body.items).toEqual([]);
  send("human_input", { input: "Good" });
  expect((await next("workflow_completed")).output).toBe("Good");
  const zip = unzipSync(
    new Uint8Array(await (await fetch(url + paths[1], { headers: reviewer.headers })).arrayBuffer()),
  );
  expect(strFromU8(zip["files/main/out/a.txt"])).toBe("made");
  expect(JSON.parse(strFromU8(zip["execution_logs.json"])).logs.map(({ node_id }) => node_id)).toEqual([
    "Maker",
    "Review",
  ]);
});

it("keeps another person's question from the reviewer who launched the run, and leaves the page usable", async () => {
  const { next, send, frames, hub, status } = await launch({ to: "p2" });
  await eventually(async () => expect(await status()).toBe("waiting"));
  const [{ id }] = (await hub.questions.list()).items;
  send("human_input", { input: "Good" });
  while ((await next("log")).level !== "WARNING");
  send("human_input", { input: "Good", question_id: id });
  expect((await next("error")).code).toBe("not_found");
  expect([frames.some(({ type }) => type === "human_input_required"), await status()]).toEqual([false, "waiting"]);
});

it("cancels on the page's bare close", async () => {
  const { next, socket, status, hub } = await launch();
  await next("human_input_required");
  socket.close();
  await eventually(async () => expect(await status()).toBe("cancelled"));
  expect((await hub.audit.list({ type: "run.cancelled" })).items).toMatchObject([{ actor: "p1" }]);
});

it.each([
  ["a closed tab", (socket) => socket.close(1001)],
  ["a lost connection", (socket) => socket.terminate()],
])("goes on after %s", async (_what, leave) => {
  const { next, socket, closed, url, reviewer, sessionId } = await launch();
  await next("human_input_required");
  leave(socket);
  await closed;
  const back = await openSocket(url, reviewer.headers, `?session_id=${sessionId}`);
  await back.next("human_input_required");
  back.send("human_input", { input: "Good" });
  expect((await back.next("workflow_completed")).output).toBe("Good");
});

it("starts a run with attachments over the HTTP API", async () => {
  const { folder } = write(chain([human("Review")]));
  const { url } = await startServer({ flows: await loadFlows(folder) });
  const run = await connect(url, { token: ADMIN_TOKEN }).start(
    "flow",
    { task: "d" },
    { attachments: [{ name: "n.txt", data: "hi" }] },
  );
  expect(run.questions[0].content).toContain("d\n[file attachment: n.txt]");
});

it.each([
  ["a python node", "python.yaml", "reviewer", false, 403],
  ["a tool that runs code", "tool.yaml", "reviewer", false, 403],
  ["a python node, where the server allows it", "python.yaml", "reviewer", true, 200],
  ["a python node, for an admin", "python.yaml", "admin", false, 200],
  ["no code, on a server that allows code", "flow.yaml", "reviewer", false, 200],
] as const)("lets only the trusted start code: %s", async (_case, yaml_file, role, reviewersRunCode, status) => {
  const { folder } = write(chain([human("Review")]), {
    "python.yaml": { graph: chain([human("Review"), node("Run", "python")]) },
    "tool.yaml": { graph: chain([human("Review"), agent("Coder", await startModelServer([]), tools("execute_code"))]) },
  });
  const flows = await loadFlows(folder, { allowCode: true });
  const { hub, url, as } = await startServer({ store: `${folder}/store.db`, flows }, { reviewersRunCode });
  await hub.people.put({ id: "p1" });
  const caller = await as("p1", role);
  const { sessionId: session_id } = await openSocket(url, caller.headers);
  const response = await caller.post("/api/workflow/execute", { yaml_file, task_prompt: "print(1)", session_id });
  expect(response.status).toBe(status);
  expect(response.text.includes("--reviewers-run-code")).toBe(status === 403);
  expect((await hub.runs.list()).items).toHaveLength(status === 200 ? 1 : 0);
});
