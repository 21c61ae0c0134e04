import { spawnSync } from "node:child_process";
import { chmodSync, rmSync, writeFileSync } from "node:fs";

function run(command) {
  const { status } = spawnSync(command, { stdio: ["ignore", 2, 2], shell: true });
  if (status !== 0) process.exit(status ?? 1);
}

// Commands are found by listing a folder, so the output of a deleted source file must not linger.
rmSync("dist", { recursive: true, force: true });
run("tsc -p .");
run("rollup --config scripts/rollup.config.mjs");
run("vite build web --logLevel warn");
chmodSync("dist/cli/bin.js", 0o755);
writeFileSync("dist/.built", "");
