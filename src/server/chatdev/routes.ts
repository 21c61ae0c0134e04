import { z } from "zod";
import { HandraiseError } from "../../base/errors.js";
import { didYouMean } from "../../base/suggest.js";
import type { Session } from "../../formats/chatdev/session-table.js";
import type { Program } from "../../runs/program.js";
import { toProblem } from "../http/problems.js";
import { type ApiRoute, type Call, EVERYONE, route } from "../http/route.js";
import { definitionOf, layoutOf } from "./drawing.js";
import { fileRoutes } from "./file-routes.js";
import { starterOf } from "./sessions.js";
import type { Sockets } from "./sockets.js";
import { workflowsOf } from "./workflows.js";

const execution = z.strictObject({
  yaml_file: z.string(),
  task_prompt: z.string(),
  session_id: z.string(),
  attachments: z.array(z.string()).optional().describe("Ids of uploads."),
  log_level: z.string().optional().describe("Ignored."),
});

/** The served workflow that a client names, with or without its extension, and the name of its file. */
async function workflowNamed(
  { flows }: Call,
  name: string,
  code: "invalid_input" | "not_found",
): Promise<[Program, string]> {
  const workflows = await workflowsOf(flows);
  for (const file of [name, `${name}.yaml`]) {
    const program = workflows.get(file);
    if (program) return [program, file];
  }
  const hint = didYouMean(name, workflows.keys()) || " GET /api/workflows lists those that it does.";
  throw new HandraiseError(code, `This server has no workflow ${JSON.stringify(name.slice(0, 80))}.${hint}`);
}

/** Whoever writes the task chooses the code, and that code can reach the store, with everyone's approvals in it. */
function refuseCode(program: Program, file: string): void {
  if (program.runsCode === false) return;
  const advice = "Start it as an admin, or serve it with --reviewers-run-code.";
  throw new HandraiseError("forbidden", `${file} may run code on the server, so a reviewer cannot start it. ${advice}`);
}

async function execute(
  call: Call<unknown, z.infer<typeof execution>>,
  session: Session,
  mayRunCode: boolean,
): Promise<void> {
  const { yaml_file: file, task_prompt: task, attachments = [] } = call.body;
  const [program] = await workflowNamed(call, file, "invalid_input");
  if (!mayRunCode) refuseCode(program, file);
  const files = (await call.sessions.uploads(session, attachments)).map(({ id, name, mediaType }) => ({
    id,
    name,
    mediaType,
  }));
  if (task.trim() === "" && files.length === 0)
    throw new HandraiseError("invalid_input", "Task prompt cannot be empty.");
  // The key makes a repeated or racing request start one run.
  const options = { key: `chatdev ${session.id} after ${session.run_id}`, wait: false };
  const run = await call.parts.runs.start(
    program,
    files.length > 0 ? { task, files } : { task },
    options,
    starterOf(session),
  );
  await call.sessions.attach(session, run.id, file);
}

async function readUpload({ request, readBody }: Call): Promise<File> {
  const bytes = await readBody("files");
  const headers = { "content-type": request.headers.get("content-type") ?? "" };
  const form = await new Response(bytes, { headers }).formData().catch(() => undefined);
  const file = form?.get("file");
  if (file && typeof file !== "string") return file;
  throw new HandraiseError("invalid_input", "Send multipart/form-data, with the file in the field `file`.");
}

export function chatDevRoutes(sockets: Sockets, reviewersRunCode: boolean): ApiRoute[] {
  const common = { roles: EVERYONE, chatdev: true } as const;
  return [
    route({
      ...common,
      name: "listWorkflows",
      method: "get",
      path: "/api/workflows",
      summary: "List the files of the served workflows",
      returns: z.object({ workflows: z.array(z.string()) }),
      handle: async ({ flows }) => ({ workflows: [...(await workflowsOf(flows)).keys()] }),
    }),
    route({
      ...common,
      name: "getWorkflow",
      method: "get",
      path: "/api/workflows/{file}/get",
      summary: "Get a workflow's YAML, without its variables and secrets",
      returns: z.object({ content: z.string() }),
      handle: async (call) => ({ content: await definitionOf(...(await workflowNamed(call, call.id, "not_found"))) }),
    }),
    route({
      ...common,
      name: "describeWorkflow",
      method: "get",
      path: "/api/workflows/{file}/desc",
      summary: "Get a workflow's description",
      returns: z.object({ description: z.string() }),
      handle: async (call) => ({ description: (await workflowNamed(call, call.id, "not_found"))[0].description ?? "" }),
    }),
    route({
      ...common,
      name: "getWorkflowLayout",
      method: "get",
      path: "/api/vuegraphs/{name}",
      summary: "Get the places of a workflow's nodes, as the JSON text that Vue Flow reads",
      returns: z.object({ filename: z.string(), content: z.string() }),
      async handle(call) {
        const [program] = await workflowNamed(call, call.id, "not_found");
        return { filename: call.id, content: JSON.stringify(await layoutOf(program)) };
      },
    }),
    ...fileRoutes(sockets),
    route({
      ...common,
      name: "executeWorkflow",
      method: "post",
      path: "/api/workflow/execute",
      summary: "Start a workflow in a session. What follows arrives on the session's WebSocket",
      body: execution,
      size: "content",
      returns: z.object({ status: z.literal("started"), session_id: z.string(), message: z.string() }),
      async handle(call) {
        const session = await call.sessions.load(call.body.session_id, call.caller);
        const { status } = session.run_id === null ? {} : await call.hub.runs.get(session.run_id);
        if (status === "running" || status === "waiting") {
          throw new HandraiseError("invalid_input", "This session's run has not ended. Open /ws for another session.");
        }
        const mayRunCode = reviewersRunCode || call.caller.role !== "reviewer";
        await execute(call, session, mayRunCode).catch((error: unknown) => {
          // ChatDev's clients look for these on the socket.
          const { status, detail, code } = toProblem(error);
          const listeners = sockets.of(session.id);
          if (status !== 400 || listeners.length === 0) throw error;
          for (const conversation of listeners) conversation.send("error", { message: detail, code });
        });
        return { status: "started", session_id: session.id, message: "Workflow execution started" };
      },
    }),
    route({
      ...common,
      name: "uploadFile",
      method: "post",
      path: "/api/uploads/{session_id}",
      summary: "Upload the multipart field `file`, to attach to a task or a reply",
      upload: "file",
      returns: z.object({ attachment_id: z.string(), name: z.string(), mime_type: z.string(), size: z.int() }),
      async handle(call) {
        const session = await call.sessions.load(call.id, call.caller);
        const file = await readUpload(call);
        const data = new Uint8Array(await file.arrayBuffer());
        const given = { name: file.name || "upload", mediaType: file.type || undefined, data };
        const { id, name, mediaType, size } = await call.sessions.upload(session, given);
        return { attachment_id: id, name, mime_type: mediaType, size };
      },
    }),
  ];
}
