// Packs the built project, follows the first guide with that tarball, and goes on using the guide's folder as a user would.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";
import { followGuide } from "./guides/follow.mjs";

const SQLITE_BINARY = "node_modules/better-sqlite3/build/Release/better_sqlite3.node";
const { exports, dependencies, peerDependencies = {} } = JSON.parse(readFileSync("package.json", "utf8"));
const scratch = mkdtempSync(join(tmpdir(), "handraise package "));
const folder = join(scratch, "first-approval");
const bin = join(folder, "node_modules/.bin/handraise");

function run(program, args, options) {
  return execFileSync(program, args, { cwd: folder, encoding: "utf8", stdio: "pipe", ...options });
}

async function followFirstGuide() {
  const packing = ["pack", "--ignore-scripts", "--silent", "--pack-destination", scratch];
  const tarball = run("npm", packing, { cwd: "." }).trim().split("\n").at(-1);
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("HANDRAISE_"));
  const npm = { npm_config_ignore_scripts: "true", npm_config_audit: "false", npm_config_prefer_offline: "true" };
  await followGuide("docs/guides/first-approval.md", {
    folder: scratch,
    env: {
      ...Object.fromEntries(inherited),
      ...npm,
      npm_config_update_notifier: "false",
      npm_config_loglevel: "error",
    },
    replacements: { "/path/to/handraise-0.1.0.tgz": `../${tarball}` },
    afterCommand(command) {
      // The checkout's build of SQLite saves compiling it a second time.
      if (command.startsWith("npm install")) cpSync(SQLITE_BINARY, join(folder, SQLITE_BINARY));
    },
  });
}

function checkPeers() {
  const pulledIn = Object.keys(peerDependencies).filter((name) => existsSync(join(folder, "node_modules", name)));
  assert.deepEqual(pulledIn, [], "Installing Handraise pulled in optional peers.");
}

function checkExports() {
  for (const file of Object.values(exports).flatMap((entry) => (entry.types ? Object.values(entry) : []))) {
    assert.ok(existsSync(join(folder, "node_modules/handraise", file)), `The tarball lacks ${file}.`);
  }
  cpSync(join(folder, "node_modules/handraise/examples/basics"), join(folder, "typed"), { recursive: true });
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: "nodenext",
    target: "es2023",
    types: ["node"],
    typeRoots: [resolve("node_modules/@types")],
  };
  writeFileSync(join(folder, "typed/package.json"), '{ "type": "module" }');
  writeFileSync(join(folder, "typed/tsconfig.json"), JSON.stringify({ compilerOptions }));
  run(resolve("node_modules/.bin/tsc"), ["-p", "typed"]);
}

function checkFlows() {
  run(bin, ["init", "flows"]);
  for (const example of ["basics/article.ts", "flow-files/article.yaml"]) {
    const file = `node_modules/handraise/examples/${example}`;
    const { status, output } = JSON.parse(run(bin, ["run", file, "--json"], { input: "revise\nlooks good\n" }));
    assert.equal(status, "completed");
    assert.match(JSON.stringify(output), /published/i);
  }
}

function checkPython() {
  const step = { start: true, do: { call: "script", language: "python", code: "return 6 * 7" } };
  writeFileSync(join(folder, "python.json"), JSON.stringify({ name: "python", methods: { step } }));
  assert.equal(JSON.parse(run(bin, ["run", "python.json", "--allow-code", "--json"])).output, 42);
}

/** The bundle lies two folders down, so that no path relative to it leads to a file of the package. */
function checkBundle() {
  const contents = `import { loadFlow, open, readReply } from "handraise";
    const hub = await open({ store: ":memory:" });
    const { output } = await hub.start(await loadFlow("python.json", { allowCode: true }));
    const { outcome } = await readReply("passt so", { outcomes: ["approved", "rejected"] });
    console.log(output + " " + outcome);
    await hub.close();`;
  const outfile = join(folder, "bundled/program/main.mjs");
  const external = [...Object.keys(dependencies), ...Object.keys(peerDependencies)];
  buildSync({
    stdin: { contents, resolveDir: folder },
    bundle: true,
    platform: "node",
    format: "esm",
    external,
    outfile,
  });
  assert.equal(run(process.execPath, [outfile]).trim(), "42 approved");
}

async function checkInbox() {
  const server = spawn(bin, ["serve", "flows", "--port", "0"], { cwd: folder, stdio: ["ignore", "pipe", 2] });
  const exited = once(server, "exit");
  try {
    const { value: line } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
    const url = `${/listening on (\S+)/.exec(line)[1]}/`;
    const page = await (await fetch(url)).text();
    const script = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1], url));
    assert.match(script.headers.get("content-type"), /javascript/);
    assert.equal((await fetch(new URL("v1/questions", url))).status, 401);
  } finally {
    server.kill();
    await exited;
  }
}

try {
  for (const check of [followFirstGuide, checkPeers, checkExports, checkFlows, checkPython, checkBundle, checkInbox])
    await check();
  console.log(
    "The tarball installs, and runs the first guide, a TypeScript flow, a YAML flow, a Python step, a bundle and the inbox.",
  );
} catch (error) {
  console.error(error.message, error.stdout ?? "");
  process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
