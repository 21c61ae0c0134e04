import { type JsonSchema, toJsonSchema } from "../base/schemas.js";
import type { Channels } from "../channels/channel-service.js";
import type { HubApi, QuestionsApi, RunsApi } from "../hub/types.js";
import type { Lessons } from "../learning/lessons/lessons.js";
import type { AnswerInput, AnswerResult, AttachmentInput, Question, QuestionInput } from "../questions/types.js";
import type { FlowsApi } from "../runs/paused-flows.js";
import type { Run } from "../runs/types.js";
import { Connection, type ConnectOptions } from "./connection.js";
import { grantsApi, oversightApi, rulesApi } from "./rules.js";

interface ServedFlow {
  name: string;
  description: string | null;
  inputSchema: JsonSchema | null;
}

/** `by`, `channel` and `override` are never sent: the server goes by the token. */
export interface Client extends HubApi {
  answer(id: string, answer: Omit<AnswerInput, "by"> & { by?: string }): Promise<AnswerResult>;
  readonly lessons: Pick<Lessons, keyof Lessons>;
  /** `list` and `get` are about the flows that the server lets callers start. */
  readonly flows: FlowsApi & { list(): Promise<ServedFlow[]>; get(name: string): Promise<ServedFlow> };
  /** A reviewer can invite only themselves. */
  readonly channels: Pick<Channels, "invite">;
  /** Whom the token speaks for. */
  me(): Promise<{
    id: string;
    role: "admin" | "reviewer" | "agent";
    name: string | null;
    subject?: string;
    tenant?: string;
  }>;
}

/**
 * A hub's methods for questions, runs, rules, grants and lessons, over HTTP. Nothing is sent until one is called.
 *
 * @example
 * const hub = connect("https://reviews.example.com", { token });
 * const question = await hub.ask({ message: "Refund this order?", outcomes: ["approved", "rejected"] });
 * const { decision } = await hub.waitFor(question.id);
 */
export function connect(url: string | URL, options: ConnectOptions = {}): Client {
  const connection = new Connection(url, options);
  return {
    ask: async (question) => connection.json("POST", "v1/questions", { body: await toQuestionBody(question) }),
    answer: async (id, { by: _by, channel: _channel, ...answer }) =>
      connection.json("POST", at("questions", id, "answers"), { body: withFiles(answer) }),
    waitFor: (id, limits) =>
      connection.poll<Question>(at("questions", id), `question ${id}`, ({ status }) => status !== "open", limits),
    withdraw: (id, { reason } = {}) => connection.json("POST", at("questions", id, "withdraw"), { body: { reason } }),
    start: (flow, inputs, { wait, ...rest } = {}) =>
      untilRest(connection, "v1/runs", wait, { ...withFiles(rest), flow, inputs }),
    erase: ({ by: _by, ...body }) => connection.json("POST", "v1/erase", { body }),
    questions: questionsApi(connection),
    runs: runsApi(connection),
    rules: rulesApi(connection, toQuestionBody),
    grants: grantsApi(connection),
    oversight: oversightApi(connection),
    lessons: lessonsApi(connection),
    flows: {
      list: () => items(connection.json("GET", "v1/flows")),
      get: (name) => connection.json("GET", at("flows", name)),
      pause: (name, { reason } = {}) => connection.json("POST", at("flows", name, "pause"), { body: { reason } }),
      resume: (name) => connection.json("POST", at("flows", name, "resume")),
      paused: () => items(connection.json("GET", "v1/paused-flows")),
    },
    channels: {
      invite: (person, { channel } = {}) =>
        connection.json("POST", at("people", person, "invite"), { body: { channel } }),
    },
    audit: {
      list: (query) => connection.json("GET", "v1/audit", { query }),
      checkpoint: async () => (await connection.json<{ checkpoint: string }>("POST", "v1/audit/checkpoint")).checkpoint,
      verify: (body = {}) => connection.json("POST", "v1/audit/verify", { body }),
    },
    me: () => connection.json("GET", "v1/me"),
    close: async () => connection.close(),
  };
}

function at(collection: string, id: string, action?: string): string {
  return `v1/${collection}/${encodeURIComponent(id)}${action ? `/${action}` : ""}`;
}

async function items<Item>(page: Promise<{ items: Item[] }>): Promise<Item[]> {
  return (await page).items;
}

function withFiles<Input extends { attachments?: readonly AttachmentInput[] }>(input: Input): Input {
  if (!Array.isArray(input.attachments)) return input;
  // Bytes become base64 on the way out, and text would not.
  const toBytes = (file: AttachmentInput): AttachmentInput =>
    typeof file?.data === "string" ? { ...file, data: Buffer.from(file.data) } : file;
  return { ...input, attachments: input.attachments.map(toBytes) };
}

async function toQuestionBody(question: QuestionInput): Promise<object> {
  const { form, edit } = question;
  return {
    ...withFiles(question),
    form: form && (await toJsonSchema(form, "The form", "invalid_question")),
    edit: edit && edit !== true ? await toJsonSchema(edit, "The edit schema", "invalid_question") : edit,
  };
}

function isAtRest({ status }: Run): boolean {
  return status !== "running";
}

/** The write returns at once, so that a dropped connection during the wait cannot lose the run's id. */
async function untilRest(connection: Connection, path: string, wait = true, body?: object): Promise<Run> {
  const run = await connection.json<Run>("POST", path, { query: { wait: 0 }, body });
  return !wait || isAtRest(run) ? run : connection.poll(at("runs", run.id), `run ${run.id}`, isAtRest);
}

function questionsApi(connection: Connection): QuestionsApi {
  const post = <T>(id: string, action: string, body: object = {}): Promise<T> =>
    connection.json("POST", at("questions", id, action), { body });
  return {
    get: (id) => connection.json("GET", at("questions", id)),
    list: (query) => connection.json("GET", "v1/questions", { query }),
    history: (id) => items(connection.json("GET", at("questions", id, "history"))),
    deliveries: (id) => items(connection.json("GET", at("questions", id, "deliveries"))),
    preview: (id, text) => post(id, "preview", { text }),
    reveal: (id) => post(id, "reveal"),
    claim: (id) => post(id, "claim"),
    release: (id) => post(id, "release"),
    decline: (id, actor) => post(id, "decline", { note: actor?.note }),
    handOver: (id, { to, from, note }) => post(id, "hand-over", { to, from, note }),
    comment: (id, { text, role }) => post(id, "comments", { text, role }),
    spend: (id, options) => post(id, "spend", options),
    report: (id, report) => post(id, "report", report),
    async attachment(id) {
      const { headers, bytes } = await connection.send("GET", at("attachments", id));
      const name = decodeURIComponent(
        /filename\*=UTF-8''(.*)$/.exec(headers.get("content-disposition") ?? "")?.[1] ?? id,
      );
      const mediaType = headers.get("handraise-media-type") ?? "application/octet-stream";
      return { id, name, mediaType, size: bytes.length, data: bytes };
    },
  };
}

function runsApi(connection: Connection): RunsApi {
  return {
    get: (id) => connection.json("GET", at("runs", id)),
    list: (query) => connection.json("GET", "v1/runs", { query }),
    state: (id) => connection.json("GET", at("runs", id, "state")),
    history: (id) => items(connection.json("GET", at("runs", id, "history"))),
    wait: (id, limits) => connection.poll(at("runs", id), `run ${id}`, isAtRest, limits),
    resume: (id) => untilRest(connection, at("runs", id, "resume")),
    retry: (id, { wait } = {}) => untilRest(connection, at("runs", id, "retry"), wait),
    cancel: (id, { reason } = {}) => connection.json("POST", at("runs", id, "cancel"), { body: { reason } }),
  };
}

function lessonsApi(connection: Connection): Client["lessons"] {
  return {
    list: (query) => connection.json("GET", "v1/lessons", { query }),
    get: (id) => connection.json("GET", at("lessons", id)),
    recall: (body = {}) => items(connection.json("POST", "v1/lessons/recall", { body })),
    add: ({ by: _by, ...body }) => connection.json("POST", "v1/lessons", { body }),
    edit: (id, { by: _by, ...body }) => connection.json("PATCH", at("lessons", id), { body }),
    accept: (id) => connection.json("POST", at("lessons", id, "accept")),
    retire: (id) => connection.json("POST", at("lessons", id, "retire")),
    delete: async (id) => void (await connection.send("DELETE", at("lessons", id))),
    restore: (id) => connection.json("POST", at("lessons", id, "restore")),
  };
}
