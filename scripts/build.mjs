import { spawnSync } from "node:child_process";
import { chmodSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { rollup } from "rollup";

function run(command) {
  const { status } = spawnSync(command, { stdio: ["ignore", 2, 2], shell: true });
  if (status !== 0) process.exit(status ?? 1);
}

/** Gives the names of the files that it wrote. */
async function bundle(file) {
  const { default: config } = await import(file);
  const { output } = await (await rollup(config)).write(config.output);
  return output.map(({ fileName }) => fileName);
}

// Commands are found by listing a folder, so the output of a deleted source file must not linger.
rmSync("dist", { recursive: true, force: true });
run("tsc -p .");
const compiled = readdirSync("dist", { recursive: true }).map((file) => file.replaceAll("\\", "/"));
const bundled = [...(await bundle("./rollup.config.mjs")), ...(await bundle("./rollup.types.config.mjs"))];
const isUsed = (path) => bundled.some((file) => file === path || file.startsWith(`${path}/`));
for (const path of compiled) if (!isUsed(path)) rmSync(`dist/${path}`, { recursive: true, force: true });
run("vite build web --logLevel warn");
chmodSync("dist/cli/bin.js", 0o755);
writeFileSync("dist/.built", "");
