// Installs and builds what is missing or out of date, so that `npm start` and `npm test` work on a fresh clone.
// Arguments name further folders to install. It writes only to standard error, which keeps a script's --json output clean.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

function npm(...args) {
  const { status } = spawnSync("npm", args, { stdio: ["ignore", 2, 2], shell: process.platform === "win32" });
  if (status !== 0) process.exit(status ?? 1);
}

function readPackages(file) {
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")).packages : {};
}

function isInstalled(folder) {
  const installed = readPackages(join(folder, "node_modules/.package-lock.json"));
  return Object.entries(readPackages(join(folder, "package-lock.json"))).every(
    ([path, { version, optional, devOptional }]) =>
      path === "" || optional || devOptional || installed[path]?.version === version,
  );
}

function isBuilt() {
  if (!existsSync("dist/.built")) return false;
  const builtAt = statSync("dist/.built").mtimeMs;
  const sources = ["src", "web"]
    .filter(existsSync)
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)));
  return [...sources, "package-lock.json"].every((file) => statSync(file).mtimeMs <= builtAt);
}

if (!isInstalled(".")) {
  console.error("Installing dependencies. Where SQLite has to be compiled, this takes a few minutes.");
  npm("ci", "--include=dev");
}
if (!isBuilt()) npm("run", "build");
for (const folder of process.argv.slice(2)) if (!isInstalled(folder)) npm("ci", "--prefix", folder, "--ignore-scripts");
