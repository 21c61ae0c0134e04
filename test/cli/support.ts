import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cli } from "../support/cli.js";
import { tempFolder } from "../support/hubs.js";

const FLOW = `
name: Post
methods:
  outline:
    start: true
    do: { call: expression, expr: "'About ' + state.topic" }
  draft:
    listen: { or: [outline, revise] }
    do: { call: code, ref: "steps:draft" }
    human_feedback: { message: "Publish this?", emit: [approved, revise, rejected] }
  publish:
    listen: approved
    do: { call: code, ref: "steps:publish", with: { text: "\${outputs.draft}" } }
`;

const STEPS = `
import { appendFileSync, existsSync } from "node:fs";
const beside = (name) => new URL(name, import.meta.url);
export const draft = (_, { outputs, lastFeedback }) => [outputs.outline, lastFeedback?.feedback].filter(Boolean).join(", ");
export async function publish({ text }) {
  console.log("publishing");
  if (existsSync(beside("broken"))) throw new Error("the site is down");
  if (existsSync(beside("slow"))) await new Promise(() => setInterval(() => {}, 1000));
  appendFileSync(beside("published"), text + "\\n");
  return text;
}
`;

/** A folder with a flow that has a revise loop. A file named `broken` or `slow` makes its last step so. */
export function project() {
  const cwd = tempFolder();
  const write = (name: string, text = "") => writeFileSync(join(cwd, name), text);
  write("flow.yaml", FLOW);
  write("steps.mjs", STEPS);
  const run = (args: string[], input?: string) => cli([...args, "--json"], { cwd, input });
  return {
    cwd,
    write,
    run,
    start: async (...extra: string[]) =>
      (await run(["run", "flow.yaml", "--input", "topic=tides", "--no-wait", ...extra])).json,
    published: () => (existsSync(join(cwd, "published")) ? readFileSync(join(cwd, "published"), "utf8") : ""),
  };
}
