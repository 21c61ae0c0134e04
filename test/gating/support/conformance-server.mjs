// A server with the tools, resources and prompts that the conformance runner's scenarios ask for by name.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "@hono/node-server";
import {
  hostHeaderValidationResponse,
  localhostAllowedHostnames,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";

const text = (words) => ({ type: "text", text: words });
const image = { type: "image", mimeType: "image/png", data: "AAAA" };
const resource = (uri) => ({ type: "resource", resource: { uri, mimeType: "text/plain", text: "held" } });
const titled = [{ const: "a", title: "A" }];

const thrice = (message) => async (request) => {
  for (const step of [0, 50, 100]) await request.notify(message(step, request)).then(() => sleep(20));
  return [text("done")];
};
const elicit = (properties) => async (request) => {
  const params = { message: "Which?", requestedSchema: { type: "object", properties } };
  return [text(JSON.stringify(await request.send({ method: "elicitation/create", params })))];
};
const TOOLS = {
  test_simple_text: () => [text("plain")],
  test_image_content: () => [image],
  test_audio_content: () => [{ type: "audio", mimeType: "audio/wav", data: "AAAA" }],
  test_embedded_resource: () => [resource("test://embedded-resource")],
  test_multiple_content_types: () => [text("plain"), image, resource("test://mixed-content-resource")],
  test_error_handling: () => [text("failed")],
  test_tool_with_logging: thrice((data) => ({ method: "notifications/message", params: { level: "info", data } })),
  test_tool_with_progress: thrice((progress, { _meta }) => ({
    method: "notifications/progress",
    params: { progressToken: _meta.progressToken, progress, total: 100 },
  })),
  async test_sampling(request) {
    const params = { messages: [{ role: "user", content: text("Say it") }], maxTokens: 10 };
    return [(await request.send({ method: "sampling/createMessage", params })).content];
  },
  test_elicitation: elicit({ username: { type: "string" }, email: { type: "string" } }),
  test_elicitation_sep1034_defaults: elicit({
    name: { type: "string", default: "John Doe" },
    age: { type: "integer", default: 30 },
    score: { type: "number", default: 95.5 },
    status: { type: "string", enum: ["active", "inactive", "pending"], default: "active" },
    verified: { type: "boolean", default: true },
  }),
  test_elicitation_sep1330_enums: elicit({
    untitledSingle: { type: "string", enum: ["a"] },
    titledSingle: { type: "string", oneOf: titled },
    legacyEnum: { type: "string", enum: ["a"], enumNames: ["A"] },
    untitledMulti: { type: "array", items: { type: "string", enum: ["a"] } },
    titledMulti: { type: "array", items: { anyOf: titled } },
  }),
  json_schema_2020_12_tool: () => [],
};
const PROMPTS = {
  test_simple_prompt: () => text("plain"),
  test_prompt_with_arguments: (args) => text(JSON.stringify(args)),
  test_prompt_with_embedded_resource: ({ resourceUri }) => resource(resourceUri),
  test_prompt_with_image: () => image,
};
const inputSchema = {
  $schema: "https://json-schema.org/draft/2020-12/schema",
  type: "object",
  $defs: { address: { type: "object" } },
  additionalProperties: false,
};
const listOf = (table, more) => Object.keys(table).map((name) => ({ name, description: name, ...more }));
const METHODS = {
  "tools/list": () => ({ tools: listOf(TOOLS, { inputSchema }) }),
  "tools/call": async ({ name }, request) => ({ content: await TOOLS[name](request), isError: name.includes("error") }),
  "prompts/list": () => ({ prompts: listOf(PROMPTS) }),
  "prompts/get": ({ name, arguments: args }) => ({ messages: [{ role: "user", content: PROMPTS[name](args) }] }),
  "resources/list": () => ({ resources: [{ uri: "test://static-text", name: "text", description: "text" }] }),
  "resources/read": ({ uri }) => ({
    contents: [{ uri, mimeType: "text/plain", ...(uri.includes("binary") ? { blob: "AAAA" } : { text: uri }) }],
  }),
  "resources/subscribe": () => ({}),
  "resources/unsubscribe": () => ({}),
  "completion/complete": () => ({ completion: { values: [] } }),
};

const sessions = new Map();
async function openSession() {
  const id = randomUUID();
  const capabilities = { tools: {}, prompts: {}, resources: { subscribe: true }, logging: {}, completions: {} };
  const server = new Server({ name: "conformance", version: "1" }, { capabilities });
  for (const [method, handle] of Object.entries(METHODS)) {
    server.setRequestHandler(method, ({ params }, { mcpReq }) => handle(params, mcpReq));
  }
  sessions.set(id, new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => id }));
  await server.connect(sessions.get(id));
  return sessions.get(id);
}

const fetch = async (request) =>
  hostHeaderValidationResponse(request, localhostAllowedHostnames()) ??
  (sessions.get(request.headers.get("mcp-session-id")) ?? (await openSession())).handleRequest(request);
serve({ fetch, port: Number(process.argv[2]), hostname: "127.0.0.1" }, () => console.log("listening"));
