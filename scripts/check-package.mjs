// Packs the built project, installs the tarball in an empty folder, and uses it from there as a user would.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { buildSync } from "esbuild";

const SQLITE_BINARY = "node_modules/better-sqlite3/build/Release/better_sqlite3.node";
const { exports, dependencies, peerDependencies = {} } = JSON.parse(readFileSync("package.json", "utf8"));
const folder = mkdtempSync(join(tmpdir(), "handraise package "));
const bin = join(folder, "node_modules/.bin/handraise");

function run(program, args, options) {
  return execFileSync(program, args, { cwd: folder, encoding: "utf8", stdio: "pipe", ...options });
}

function install() {
  const packing = ["pack", "--ignore-scripts", "--silent", "--pack-destination", folder];
  const tarball = run("npm", packing, { cwd: "." }).trim().split("\n").at(-1);
  writeFileSync(join(folder, "package.json"), '{ "private": true, "type": "module" }');
  // The checkout's build of SQLite saves compiling it a second time.
  run("npm", ["install", "--ignore-scripts", "--no-audit", "--prefer-offline", `./${tarball}`]);
  cpSync(SQLITE_BINARY, join(folder, SQLITE_BINARY));
  const pulledIn = Object.keys(peerDependencies).filter((name) => existsSync(join(folder, "node_modules", name)));
  assert.deepEqual(pulledIn, [], "Installing Handraise pulled in optional peers.");
}

function checkExports() {
  for (const file of Object.values(exports).flatMap((entry) => (entry.types ? Object.values(entry) : []))) {
    assert.ok(existsSync(join(folder, "node_modules/handraise", file)), `The tarball lacks ${file}.`);
  }
  cpSync("examples/basics", join(folder, "typed"), { recursive: true });
  const compilerOptions = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    module: "nodenext",
    target: "es2023",
    types: ["node"],
    typeRoots: [resolve("node_modules/@types")],
  };
  writeFileSync(join(folder, "typed/tsconfig.json"), JSON.stringify({ compilerOptions }));
  run(resolve("node_modules/.bin/tsc"), ["-p", "typed"]);
}

function checkFlows() {
  run(bin, ["init", "flows"]);
  cpSync("examples/basics/article.ts", join(folder, "article.ts"));
  cpSync("examples/flow-files", join(folder, "files"), { recursive: true });
  for (const file of ["article.ts", "files/article.yaml"]) {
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
  for (const check of [install, checkExports, checkFlows, checkPython, checkBundle, checkInbox]) await check();
  console.log("The tarball installs, and runs a TypeScript flow, a YAML flow, a Python step, a bundle and the inbox.");
} catch (error) {
  console.error(error.message, error.stdout ?? "");
  process.exitCode = 1;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
