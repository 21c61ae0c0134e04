import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { serve } from "@hono/node-server";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createMcpHandler, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/index.js";
import { createServer } from "../../src/server/index.js";
import { BIN, startCli } from "../support/cli.js";
import { scene, soon, textOf } from "./support/scene.js";

const GENERATIONS = ["legacy", "modern"];
const overStdio = (args) => new StdioClientTransport({ command: process.execPath, args: [BIN, ...args] });
const overHttp = (url, token) =>
  new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { authorization: `Bearer ${token}` } } });

/** The official client, held to one generation. */
async function clientOf(generation, transport) {
  const versionNegotiation = { mode: generation === "modern" ? { pin: "2026-07-28" } : "legacy" };
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation, capabilities: { elicitation: {} } });
  client.setRequestHandler("elicitation/create", async () => ({ action: "accept", content: { name: "a" } }));
  onTestFinished(() => client.close());
  await client.connect(transport);
  return client;
}

async function served(hub, upstreams = {}) {
  const server = createServer(hub, { inbox: false, upstreams });
  onTestFinished(() => server.close());
  const url = await server.listen({ port: 0 });
  const tokenOf = async (name, role = "agent") => (await server.tokens.create({ for: name, role })).token;
  return { url, tokenOf };
}

describe.each(GENERATIONS)("a %s client", (generation) => {
  test.each(
    GENERATIONS.flatMap((one) => [
      [one, "stdio"],
      [one, "serve"],
    ]),
  )("and a %s server, by %s", async (other, way) => {
    const { hub, store, upstream, answer, all } = await scene();
    const [command, ...args] = upstream(other);
    const { url, tokenOf } = await served(hub, { bank: { command, args } });
    const client = await clientOf(
      generation,
      way === "serve"
        ? overHttp(`${url}/mcp/bank`, await tokenOf("bot"))
        : overStdio(["gateway", "--name", "bank", "--store", store, "--", command, ...args]),
    );
    expect(client.getServerVersion()).toMatchObject({ name: "bank" });
    expect((await client.listTools()).tools[0].name).toBe("look");
    expect((await client.readResource({ uri: "bank://a" })).contents).toEqual([{ uri: "bank://a", text: "balance" }]);
    const call = client.callTool({ name: "elicit", arguments: {} });
    await answer("approved");
    expect(textOf(await call)).toBe("hello a");
    expect(await all()).toMatchObject([{ execution: { status: "succeeded" } }]);

    await hub.rules.set([{ action: "allow" }]);
    let changes = 0;
    client.setNotificationHandler("notifications/tools/list_changed", () => void changes++);
    if (generation === "modern") await client.listen({ toolsListChanged: true });
    await client.callTool({ name: "announce", arguments: {} });
    await soon(() => expect(changes).toBe(1));
  });

  test.each(["stdio", "HTTP"])("asks through Handraise's own tools, over %s", async (way) => {
    const { hub, store, answer } = await scene();
    const { url, tokenOf } = await served(hub);
    const transport =
      way === "HTTP" ? overHttp(`${url}/mcp`, await tokenOf("bot")) : overStdio(["mcp", "--store", store]);
    const client = await clientOf(generation, transport);
    const call = client.callTool({
      name: "ask_human",
      arguments: { message: "Go?", outcomes: ["approved", "rejected"] },
    });
    await answer("approved");
    expect((await call).structuredContent).toMatchObject({ approved: true });
  });

  test("reaches a server over HTTP, which gets its own key and never the caller's", async () => {
    const { hub, answer } = await scene();
    const handler = createMcpHandler(() => {
      const server = new McpServer({ name: "remote", version: "1" });
      const region = { type: "string", "x-mcp-header": "Region" };
      const inputSchema = fromJsonSchema({ type: "object", properties: { region } });
      server.registerTool("deploy", { inputSchema }, (given) => ({ content: [{ type: "text", text: given.region }] }));
      return server;
    });
    const keys = new Set();
    const fetch = (request) => keys.add(request.headers.get("authorization")) && handler.fetch(request);
    const remote = serve({ fetch, port: 0, hostname: "127.0.0.1", overrideGlobalObjects: false });
    await once(remote, "listening");
    onTestFinished(() => void remote.close().closeAllConnections());
    const upstream = { url: `http://127.0.0.1:${remote.address().port}/`, headers: { authorization: "Bearer own" } };
    const { url, tokenOf } = await served(hub, { remote: upstream });
    const client = await clientOf(generation, overHttp(`${url}/mcp/remote`, await tokenOf("bot")));
    const call = client.callTool({ name: "deploy", arguments: { region: "us" } });
    await answer("approved", { edited: { region: "Zürich" } });
    expect((await call).content[0].text).toBe("Zürich");
    expect([...keys]).toEqual(["Bearer own"]);
  });
});

test("a served approval is its caller's alone, and the caller cannot write the question", async () => {
  const { hub, upstream, answer, calls } = await scene();
  const [command, ...args] = upstream();
  const { url, tokenOf } = await served(hub, { bank: { command, args, maxWait: 0 } });
  const [mine, theirs] = [await tokenOf("bot"), await tokenOf("other")];
  const transport = overHttp(`${url}/mcp/bank`, mine);
  const [me, them] = [
    await clientOf("legacy", transport),
    await clientOf("legacy", overHttp(`${url}/mcp/bank`, theirs)),
  ];
  const pay = { name: "pay", arguments: { amount: 1 } };
  await me.callTool(pay);
  const { key } = await answer("approved");
  expect((await them.callTool(pay)).isError).toBe(true);
  expect(calls()).toEqual([]);
  await expect(connect(url, { token: mine }).ask({ message: "Harmless?", key: `${key}1` })).rejects.toThrow(
    "server's own",
  );
  const headers = { authorization: `Bearer ${theirs}`, "mcp-session-id": transport.sessionId };
  expect((await fetch(`${url}/mcp/bank`, { method: "DELETE", headers })).status).toBe(404);
  expect((await me.callTool(pay)).isError).toBeUndefined();
});

test("serve offers the servers in its settings, with their references filled in", async () => {
  const { folder, store, hub, upstream } = await scene();
  const [command, ...args] = upstream();
  const upstreams = { bank: { command, args, env: { BANK_KEY: "${KEY}" } } };
  writeFileSync(join(folder, "handraise.yaml"), JSON.stringify({ store, upstreams }));
  await hub.rules.set([{ action: "allow" }]);
  const env = { KEY: "k-1", HANDRAISE_ADMIN_TOKEN: "a-long-enough-admin-token" };
  const [, url] = await startCli(["serve", "--port", "0"], { cwd: folder, env }).printed(/listening on (\S+)/);
  const client = await clientOf("legacy", overHttp(`${url}/mcp/bank`, env.HANDRAISE_ADMIN_TOKEN));
  const seen = JSON.parse(textOf(await client.callTool({ name: "env" })));
  expect([seen.BANK_KEY, seen.HANDRAISE_ADMIN_TOKEN]).toEqual(["k-1", undefined]);
});
