import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { open } from "handraise";
import { createMcpServer } from "handraise/mcp";

const hub = await open({ store: ":memory:" }); // or connect(url)
const [clientEnd, serverEnd] = InMemoryTransport.createLinkedPair();
await createMcpServer(hub, { ask: { to: "p1", deadline: "1d" } }).connect(serverEnd);

const client = new Client({ name: "example", version: "1.0.0" });
await client.connect(clientEnd);
const call = async (name: string, args: Record<string, unknown>) =>
  (await client.callTool({ name, arguments: args })).structuredContent as { id: string; approved: boolean };

const { id } = await call("ask_human", { message: "Deploy 4.2?", outcomes: ["approved", "rejected"], wait: 0 });

// Normally someone answers from the inbox, Slack, email or `handraise answer`.
await hub.answer(id, { by: "p1", text: "ship it" });

console.log((await call("get_answer", { id })).approved); // true
await client.close();
await hub.close();
