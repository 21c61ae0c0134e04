// Runs the official conformance suite on a server, directly and then through the gateway, and prints each check's status:
// node conformance.mjs NODE RUNNER SERVER HANDRAISE
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";

const [node, runner, server, handraise] = process.argv.slice(2);

async function started(args) {
  const child = spawn(process.execPath, args);
  await new Promise((resolve, reject) => {
    let printed = "";
    child.stdout.once("data", resolve);
    child.stderr.on("data", (text) => {
      printed += text;
    });
    child.on("exit", () => reject(new Error(printed)));
  });
}

async function checks(port) {
  const args = [
    runner,
    "server",
    "--url",
    `http://localhost:${port}/mcp`,
    "--suite",
    "all",
    "--output-dir",
    `r${port}`,
  ];
  await once(spawn(node, args, { stdio: ["ignore", 2, 2] }), "exit");
  const all = readdirSync(`r${port}`).flatMap((folder) =>
    JSON.parse(readFileSync(`r${port}/${folder}/checks.json`, "utf8")),
  );
  return Object.fromEntries(all.filter(({ status }) => status !== "INFO").map(({ id, status }) => [id, status]));
}

// The namespace is this script's own, so the ports are free.
await started([server, "3001"]);
await started([handraise, "gateway", "--name", "all", "--port", "3002", "--url", "http://127.0.0.1:3001/mcp"]);
console.log(JSON.stringify({ direct: await checks(3001), gated: await checks(3002) }));
process.exit(0);
