// `npm start`: `handraise serve examples/demo`, with questions waiting. Flags after `--` go to `serve`.
import { once } from "node:events";
import { createServer } from "node:net";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { main } from "../dist/cli/main.js";
import { seed } from "../examples/demo/seed.mjs";

const USUAL_PORT = 8000;
const demo = (path) => fileURLToPath(new URL(`../examples/demo/${path}`, import.meta.url));

async function isFree(port) {
  const probe = createServer().listen(port, "127.0.0.1");
  try {
    await once(probe, "listening");
  } catch {
    return false;
  }
  await once(probe.close(), "close");
  return true;
}

const args = process.argv.slice(2);
const { values } = parseArgs({ args, strict: false, options: { store: { type: "string" }, port: { type: "string" } } });
// HANDRAISE_STORE and ./handraise.yaml are passed over, so that made-up questions reach no real store or channel.
const store = typeof values.store === "string" ? values.store : ".handraise/demo.db";
const port = values.port === undefined && !(await isFree(USUAL_PORT)) ? 0 : USUAL_PORT;
if (port === 0) console.error(`Port ${USUAL_PORT} is taken, so the demo uses another.`);
try {
  if (!values.help) await seed(store);
} catch (error) {
  console.error(`The demo's questions could not be added: ${error.message}`);
}
const usual = ["--store", store, "--config", demo("handraise.yaml"), "--port", String(port), "--sign-in"];
process.exit(await main(["serve", demo(""), ...usual, ...args]));
