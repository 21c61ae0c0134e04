import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { builtInTools } from "../../src/tools/index.js";
import { tempFolder } from "../support/hubs.js";

/** A workspace with these files, inside a folder that is not part of it. `use` calls a tool as an agent's loop would. */
export function workspaceWith(files = {}, env = {}) {
  const outside = tempFolder();
  const workspace = join(outside, "work");
  mkdirSync(workspace);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(workspace, name)), { recursive: true });
    writeFileSync(join(workspace, name), content);
  }
  const use = async (name, args = {}) => {
    const [tool] = builtInTools([name], { workspace, env, allowCode: true });
    return tool.execute(tool.parameters.parse(args), { signal: new AbortController().signal });
  };
  return { outside, workspace, use, read: (name, encoding = "utf8") => readFileSync(join(workspace, name), encoding) };
}

/** A stand-in for an outside service, on the loopback address. `respond` gives `[status, body, headers]`. */
export async function startService(respond) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const sent = await text(request);
    const seen = { path: request.url, headers: request.headers, body: sent ? JSON.parse(sent) : undefined };
    requests.push(seen);
    const [status, body, headers] = await respond(seen);
    response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}`, requests, close };
}
