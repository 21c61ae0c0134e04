import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { afterEach, expect, it, onTestFinished, vi } from "vitest";
import { agent, mcpServer } from "../../src/index.js";
import { tempFolder } from "../support/hubs.js";
import { startModelServer } from "../support/model-server.js";
import { call, startStep, toolResults } from "../support/restartable.js";
import { shop as shopServer } from "./fixtures/mcp-shop.mjs";

afterEach(() => vi.unstubAllEnvs());

async function startAgent(replies, options) {
  const server = await startModelServer(replies);
  const step = agent({ input: "Refund A-1", model: server.model, tools: [mcpServer(options)] });
  return Object.assign(await startStep(step), { server });
}

async function serve(handler) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

async function serveShop() {
  const seen = { notes: [], token: undefined, isDown: false };
  const url = await serve(async (request, response) => {
    seen.token = request.headers.authorization;
    if (seen.isDown) return void response.writeHead(503).end(`Down for ${seen.token}`);
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await shopServer((line) => seen.notes.push(line)).connect(transport);
    await transport.handleRequest(request, response);
  });
  return Object.assign(seen, { url });
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

it("uses a stdio server, which is not running while the step waits", async () => {
  vi.stubEnv("UNRELATED_SECRET", "dummy");
  const log = join(tempFolder(), "log");
  const lines = () => readFileSync(log, "utf8").trim().split("\n");
  const shop = await startAgent([call("orders_find", { id: "A-1" }), call("refund", { amount: 180 }), "Done"], {
    command: process.execPath,
    args: [join(import.meta.dirname, "fixtures/mcp-shop.mjs"), "stdio"],
    env: { SHOP_LOG: log },
    approvals: { refund: true },
  });
  const [, pid, environment] = lines()[0].split(" ");
  expect(environment).toBe("clean");
  await expect.poll(() => isRunning(Number(pid))).toBe(false);
  await shop.answer(shop.run.questions[0], { outcome: "approved", edited: { amount: 120 } });
  expect(lines().filter((line) => line.startsWith("refund"))).toEqual(["refund 120"]);
  expect(toolResults(shop.server.requests[2])).toEqual(["180 paid", expect.stringContaining("Refunded 120")]);
});

it("uses an HTTP server, with a prefix, a filter and its errors told to the model", async () => {
  const { url } = await serveShop();
  const shop = await startAgent([call("eu_orders_find", { id: "B" }), "Done"], {
    url,
    prefix: "eu",
    only: ["orders.find"],
  });
  expect(shop.server.requests[0].tools).toEqual(["eu_orders_find"]);
  expect(toolResults(shop.server.requests[1])).toEqual(["The tool failed: No such order"]);
});

it("falls back to the older SSE transport", async () => {
  let stream: SSEServerTransport;
  const url = await serve(async (request, response) => {
    if (request.url.startsWith("/messages")) return stream.handlePostMessage(request, response);
    if (request.method !== "GET") return void response.writeHead(405).end();
    stream = new SSEServerTransport("/messages", response);
    await shopServer(() => {}).connect(stream);
  });
  const shop = await startAgent([call("orders_find", { id: "A-1" }), "Done"], { url });
  expect(toolResults(shop.server.requests[1])).toEqual(["180 paid"]);
});

it("keeps an approval while the server is down, and its token out of the error", async () => {
  vi.stubEnv("SHOP_TOKEN", "dummy-token");
  const remote = await serveShop();
  const options = { url: remote.url, headers: { authorization: "Bearer ${SHOP_TOKEN}" }, approval: true };
  const shop = await startAgent([call("refund", { amount: 5 }), "Done"], options);
  expect(remote.token).toBe("Bearer dummy-token");
  remote.isDown = true;
  const { error } = await shop.answer(shop.run.questions[0], { outcome: "approved" });
  expect(error.message).toMatch(/not available.*Down for \[hidden\]/);
  remote.isDown = false;
  expect((await shop.hub.runs.retry(shop.run.id)).output).toBe("Done");
  expect(remote.notes).toEqual(["refund 5"]);
});

it("refuses an approval for a tool that the server does not have", async () => {
  const { url } = await serveShop();
  expect((await startAgent([], { url, approvals: { refnud: true } })).run.error.message).toMatch(
    /Did you mean "refund"/,
  );
});

it("reports a program that does not start, with what it printed", async () => {
  const shop = await startAgent([], { command: process.execPath, args: ["-e", "console.error('no database')"] });
  expect(shop.run.error).toMatchObject({ code: "tool_failed", message: expect.stringContaining("no database") });
  expect(() => mcpServer({})).toThrow(/either a "command" or a "url"/);
});
