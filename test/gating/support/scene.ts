import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import { open } from "../../../src/index.js";
import { startCli } from "../../support/cli.js";
import { tempFolder } from "../../support/hubs.js";

export const UPSTREAM = fileURLToPath(new URL("upstream.mjs", import.meta.url));
export const soon = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 40_000, interval: 25 });
export const textOf = (result) => result.content.map(({ text }) => text).join("\n");

/** A folder with a store, and a hub on it for the test to answer through. */
export async function scene(location?: string) {
  const folder = tempFolder();
  const store = location ?? join(folder, "store.db");
  const hub = await open({ store });
  onTestFinished(() => hub.close());
  const log = join(folder, "log");
  const received = () =>
    existsSync(log)
      ? readFileSync(log, "utf8")
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line))
      : [];
  const asked = () =>
    soon(async () => {
      const [question] = (await hub.questions.list({ order: "newest" })).items;
      if (!question) throw new Error("No question is open.");
      return question;
    });
  return {
    folder,
    store,
    hub,
    asked,
    received,
    calls: () => received().filter(({ method }) => method === "tools/call"),
    all: async () => (await hub.questions.list({ status: "all" })).items,
    answer: async (outcome: string, more = {}) =>
      (await hub.answer((await asked()).id, { by: "p1", outcome, ...more })).question,
    upstream: (generation = "legacy") => [process.execPath, UPSTREAM, folder, generation],
  };
}

/** The gateway's process, spoken to in plain JSON-RPC so that nothing is added or dropped on this side. */
export function rawClient(args: string[], cwd: string, { env = {}, meta = undefined } = {}) {
  const { child, done } = startCli(args, { cwd, env });
  const heard = [];
  createInterface({ input: child.stdout }).on("line", (line) => heard.push(JSON.parse(line)));
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let lastId = 100;
  const begin = (method, params = {}) => {
    send({ id: ++lastId, method, params: meta ? { ...params, _meta: { ...meta, ...params._meta } } : params });
    return lastId;
  };
  const hear = (test) =>
    soon(() => {
      const found = heard.find(test);
      if (!found) throw new Error(`Not among ${JSON.stringify(heard)}`);
      return found;
    });
  const request = async (method, params = {}) => {
    const id = begin(method, params);
    const { result, error } = await hear((message) => message.id === id && !message.method);
    return result ?? { error };
  };
  const call = (name, given = {}, more = {}) => request("tools/call", { name, arguments: given, ...more });
  const greet = async () => {
    const clientInfo = { name: "test", version: "1" };
    const result = await request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
    send({ method: "notifications/initialized" });
    return result;
  };
  return { child, done, heard, send, begin, hear, request, call, greet };
}
