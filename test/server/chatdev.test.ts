import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { stringify } from "yaml";
import { loadFlows } from "../../src/index.js";
import { failure, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { ADMIN_TOKEN, memo, openSocket, startServer, uploadOf } from "./support.js";

const human = (id: string) => ({ id, type: "human", config: { description: `${id}?` } });
const WORKFLOWS = {
  "two.yaml": { start: ["Plan"], nodes: [human("Plan"), human("Pay")], edges: [{ from: "Plan", to: "Pay" }] },
  "both.yaml": { start: ["Left", "Right"], end: ["Right"], nodes: [human("Left"), human("Right")] },
};

async function serve(store = ":memory:", folder = tempFolder(), limits = {}) {
  for (const [name, graph] of Object.entries(WORKFLOWS)) writeFileSync(join(folder, name), stringify({ graph }));
  const served = await startServer({ store, limits, flows: [memo, ...(await loadFlows(folder))] });
  const client = async (caller = served.admin, query = "", options = {}) => {
    const opened = await openSocket(served.url, caller.headers, query, options);
    const execute = (more = {}) =>
      caller.post("/api/workflow/execute", {
        yaml_file: "two.yaml",
        task_prompt: "A trip",
        session_id: opened.sessionId,
        ...more,
      });
    return { ...opened, execute, reply: (input: string, more = {}) => opened.send("human_input", { input, ...more }) };
  };
  const openSteps = async () => (await served.hub.questions.list()).items.map(({ step }) => step);
  return { ...served, client, openSteps };
}

describeStores("ChatDev's protocol", ({ newStore }) => {
  it("runs a workflow with ChatDev's frames, the question's id and the output", async () => {
    const { client, admin, hub } = await serve(newStore());
    expect((await admin.get("/api/workflows")).body).toEqual({ workflows: ["both.yaml", "two.yaml"] });
    const { execute, next, reply, send, frames, sessionId } = await client();
    expect(frames).toEqual([{ type: "connection", data: { session_id: sessionId, status: "connected" } }]);
    expect((await execute({ attachments: null, log_level: "INFO" })).body).toMatchObject({
      status: "started",
      session_id: sessionId,
    });
    expect(await next("workflow_started")).toMatchObject({ yaml_file: "two.yaml", task_prompt: "A trip" });
    const prompt = await next("human_input_required");
    expect(prompt).toMatchObject({
      node_id: "Plan",
      task_description: "Plan?",
      input: "=== INPUT FROM TASK (user) ===\n\nA trip",
    });
    send("get_status");
    expect(await next("status")).toMatchObject({
      status: "waiting_for_input",
      current_node_id: "Plan",
      waiting_for_input: true,
    });
    reply("By train");
    await next("input_received");
    expect(await next("log")).toMatchObject({
      event_type: "NODE_END",
      node_id: "Plan",
      details: { output: "By train" },
    });
    expect((await next("human_input_required")).node_id).toBe("Pay");
    reply("Paid");
    expect(await next("workflow_completed")).toMatchObject({
      output: "Paid",
      results: {
        node_Plan: {
          node_type: "human",
          successors_num: 1,
          results: [{ type: "message", payload: { content: "By train" } }],
        },
      },
    });
    expect((await hub.questions.get(prompt.question_id)).decision).toMatchObject({ by: "admin", channel: "chatdev" });
    expect(frames.filter(({ type }) => type === "error")).toEqual([]);
    await execute({ task_prompt: "Another" });
    expect((await next("human_input_required")).input).toContain("Another");
  });

  it("cancels nothing when the socket closes, and lets a client reattach after a restart", async () => {
    const [store, folder] = [newStore(), tempFolder()];
    const before = await serve(store, folder);
    const first = await before.client();
    await first.execute();
    const prompt = await first.next("human_input_required");
    first.socket.close();
    await first.closed;
    const second = await before.client(undefined, `?session_id=${first.sessionId}`);
    expect(await second.next("human_input_required")).toEqual(prompt);
    await before.server.close();
    expect(await second.closed).toBe(1001);
    await before.hub.close();

    const third = await (await serve(store, folder)).client(undefined, `?session_id=${first.sessionId}`);
    expect([third.sessionId, await third.next("human_input_required")]).toEqual([first.sessionId, prompt]);
    third.reply("By train");
    await third.next("human_input_required");
    third.reply("Paid");
    expect((await third.next("workflow_completed")).output).toBe("Paid");
  });

  it.each(["two.yaml", "both.yaml"])("lets no repeated reply answer the next prompt of %s", async (file) => {
    const { client, openSteps } = await serve(newStore());
    const { execute, next, reply, send, frames } = await client();
    await execute({ yaml_file: file });
    const first = await next("human_input_required");
    for (let times = 0; times < 3; times++) reply("yes");
    const second = await next("human_input_required");
    reply("yes", { question_id: first.question_id });
    send("ping");
    await next("pong");
    expect(await openSteps()).toEqual([second.node_id]);
    expect(frames.filter(({ type }) => type === "error")).toHaveLength(3);
  });
});

it("takes no reply that a slow client sent before it could have read the prompt", async () => {
  const { client, openSteps } = await serve();
  const { execute, next, reply, socket } = await client(undefined, "", { autoPong: false });
  const pinged = once(socket, "ping");
  await execute();
  await next("human_input_required");
  reply("yes");
  expect((await next("error")).message).toMatch(/not waiting/);
  expect(await openSteps()).toEqual(["Plan"]);
  socket.pong((await pinged)[0]);
  reply("By train");
  await next("input_received");
});

it("moves on when a prompt is settled elsewhere, and reports a failure and a cancellation", async () => {
  const { client, hub } = await serve();
  const { execute, next } = await client();
  await execute();
  const { run_id } = await next("workflow_started");
  await hub.answer((await next("human_input_required")).question_id, { by: "p1", text: "By train" });
  await hub.withdraw((await next("human_input_required")).question_id);
  expect((await next("error")).code).toBe("question_withdrawn");
  await hub.runs.retry(run_id);
  expect((await next("human_input_required")).node_id).toBe("Pay");
  await hub.runs.cancel(run_id);
  await next("workflow_cancelled");
});

it("attaches uploads to the task and to a reply, and only those of the session", async () => {
  const { client, admin, hub } = await serve();
  const [{ execute, next, reply, sessionId }, other] = [await client(), await client()];
  const upload = async (session: unknown, name: string) =>
    (await admin.post(`/api/uploads/${session}`, uploadOf(name))).body;
  const brief = await upload(sessionId, "brief.txt");
  expect(brief).toEqual({ attachment_id: expect.any(String), name: "brief.txt", mime_type: "text/plain", size: 5 });
  await execute({ task_prompt: "", attachments: [brief.attachment_id] });
  const prompt = await next("human_input_required");
  expect(prompt.input).toContain("[file attachment: brief.txt]");
  reply("See this", { attachments: [(await upload(other.sessionId, "theirs.txt")).attachment_id] });
  expect((await next("error")).message).toMatch(/has no upload/);
  reply("", { attachments: [(await upload(sessionId, "plan.txt")).attachment_id] });
  expect((await next("human_input_required")).input).toContain("[file attachment: plan.txt]");
  const [file] = (await hub.questions.get(prompt.question_id)).answers[0].attachments;
  expect((await admin.get(`/v1/attachments/${file.id}`)).text).toBe("hello");
  const files = [{ id: file.id, name: "a", mediaType: "text/plain" }];
  expect((await admin.post("/v1/runs", { flow: "two", inputs: { task: "a", files } })).status).toBe(400);
});

it("refuses a reply whose uploads are too large together, and takes fewer", async () => {
  const { client, admin } = await serve(":memory:", tempFolder(), { attachment: 5 });
  const { execute, next, reply, sessionId } = await client();
  const upload = async () => (await admin.post(`/api/uploads/${sessionId}`, uploadOf("a.txt"))).body.attachment_id;
  const attachments = await Promise.all(Array.from({ length: 5 }, upload));
  await execute({ attachments });
  await next("human_input_required");
  reply("See these", { attachments });
  expect(await next("error")).toMatchObject({ code: "too_large" });
  reply("See these", { attachments: attachments.slice(1) });
  expect((await next("human_input_required")).input).toContain("See these");
});

it("reports mistakes as ChatDev does, and carries on", async () => {
  const { client } = await serve();
  const { execute, next, reply, send, socket } = await client();
  expect(await execute({ session_id: "unknown" })).toMatchObject({
    status: 400,
    body: { error: { code: "VALIDATION_ERROR" } },
  });
  const mistakes: Array<[() => unknown, RegExp]> = [
    [() => execute({ yaml_file: "../two.yaml" }), /no workflow/],
    [() => execute({ task_prompt: " " }), /cannot be empty/],
    [() => socket.send("{"), /not JSON/],
    [() => send("cancel"), /Unknown message type/],
    [() => reply("yes"), /not waiting/],
    [() => reply(""), /Empty input/],
  ];
  for (const [make, message] of mistakes) {
    await make();
    expect((await next("error")).message).toMatch(message);
  }
  await execute();
  expect((await next("human_input_required")).node_id).toBe("Plan");
  expect((await execute()).status).toBe(400);
});

it("takes a token in the query, keeps sessions to their owners, and lets no agent answer", async () => {
  const { client, url, as, stranger, server, openSteps } = await serve();
  expect((await failure(openSocket(url, {}))).message).toContain("401");
  await client(stranger, `?token=${ADMIN_TOKEN}`);
  const [bot, rival] = [await as("bot", "agent"), await as("rival", "agent")];
  const { execute, next, reply, sessionId, closed } = await client(bot);
  await execute();
  await next("human_input_required");
  reply("yes");
  expect((await next("error")).code).toBe("forbidden");
  expect((await failure(client(rival, `?session_id=${sessionId}`))).message).toContain("Unknown session");
  expect((await rival.post(`/api/uploads/${sessionId}`, uploadOf("a.txt"))).status).toBe(400);
  await server.tokens.revoke((await server.tokens.list()).find((token) => token.for === "bot")?.id ?? "");
  expect(await closed).toBe(1008);
  expect(await openSteps()).toEqual(["Plan"]);
});
