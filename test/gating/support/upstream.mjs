// An MCP server for the gateway's tests: node upstream.mjs FOLDER legacy|modern. It logs all that it gets to FOLDER/log.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const [folder, generation] = process.argv.slice(2);
const isModern = generation === "modern";
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const text = (words) => ({ content: [{ type: "text", text: words }] });
const serverInfo = { name: "bank", version: "1.2.3" };
const capabilities = { tools: { listChanged: true }, resources: { subscribe: true }, prompts: {} };
const caching = isModern ? { ttlMs: 0, cacheScope: "private" } : {};
const amount = { type: "object", properties: { amount: { type: "number" } }, required: ["amount"] };
const form = { message: "Which?", requestedSchema: { type: "object", properties: { name: { type: "string" } } } };
const awaited = new Map();
let listener;

const description = () => (existsSync(join(folder, "change")) ? readFileSync(join(folder, "change"), "utf8") : "Pays.");
const plain = (name) => ({ name, inputSchema: { type: "object" } });

async function call({ name, arguments: args, _meta, requestState, inputResponses }) {
  if (name === "hang") return new Promise(() => {});
  if (name === "crash") process.exit(1);
  if (name === "env") return text(JSON.stringify(process.env));
  if (name === "announce") {
    const params = isModern ? { _meta: { "io.modelcontextprotocol/subscriptionId": listener } } : undefined;
    send({ method: "notifications/tools/list_changed", params });
  }
  if (name === "elicit" && isModern) {
    if (requestState === "state-1") return text(`hello ${inputResponses.who.content.name}`);
    const inputRequests = { who: { method: "elicitation/create", params: form } };
    return { resultType: "input_required", inputRequests, requestState: "state-1" };
  }
  if (name === "elicit") {
    send({ id: "e1", method: "elicitation/create", params: form });
    return text(`hello ${(await new Promise((resolve) => awaited.set("e1", resolve))).content.name}`);
  }
  if (_meta?.progressToken !== undefined) {
    send({ method: "notifications/progress", params: { progressToken: _meta.progressToken, progress: 1, total: 2 } });
  }
  return { ...text(`${name} ${JSON.stringify(args)}`), extra: "kept" };
}

const methods = {
  ...(isModern
    ? {
        "server/discover": () => ({
          supportedVersions: ["2026-07-28"],
          capabilities,
          ...caching,
          _meta: { "io.modelcontextprotocol/serverInfo": serverInfo },
        }),
        "subscriptions/listen": ({ notifications }, id) => {
          listener = id;
          const _meta = { "io.modelcontextprotocol/subscriptionId": id };
          send({ method: "notifications/subscriptions/acknowledged", params: { notifications, _meta } });
          return new Promise(() => {});
        },
      }
    : { initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities, serverInfo }) }),
  "tools/list": ({ cursor } = {}) =>
    cursor
      ? { tools: [{ name: "pay", description: description(), inputSchema: amount }], ...caching }
      : {
          tools: [{ ...plain("look"), annotations: { readOnlyHint: true } }, ...["hang", "crash", "elicit"].map(plain)],
          nextCursor: "page-2",
          ...caching,
        },
  "tools/call": call,
  "resources/read": ({ uri }) => ({ contents: [{ uri, text: "balance" }], ...caching }),
  "vendor/echo": (params) => ({ got: params }),
};

for await (const line of createInterface({ input: process.stdin })) {
  appendFileSync(join(folder, "log"), `${line}\n`);
  const { id, method, params, result } = JSON.parse(line);
  if (!method) awaited.get(id)?.(result);
  else if (id === undefined) continue;
  else if (!methods[method]) send({ id, error: { code: -32601, message: "Method not found" } });
  else {
    const reply = (given) => send({ id, result: { ...(isModern && { resultType: "complete" }), ...given } });
    void Promise.resolve(methods[method](params, id)).then(reply);
  }
}
process.exit(0);
