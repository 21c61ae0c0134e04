import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { HandraiseError, messageOf } from "../base/errors.js";
import { DEFAULT_MODEL } from "../models/settings.js";

export const FLOW_FILE = "flow.yaml";

const FLOW = `name: announcement
state:
  default: { product: Lantern } # change it with --input product=NAME
methods:
  brief:
    start: true
    do: { call: expression, expr: "state.product + ' is out today.'" }

  draft:
    listen: { or: [brief, revise] }
    do:
      ref: steps:write # the export "write" of steps.mjs
      with:
        brief: \${outputs.brief}
        notes: \${feedback_history.map(answer, answer.feedback)}
    human_feedback:
      message: Publish this announcement?
      emit: [approved, revise, rejected]

  publish:
    listen: approved
    do:
      ref: steps:publish
      with:
        text: \${outputs.draft} # with the reviewer's edit, if there was one
`;

const STEPS = `// Each function gets its step's "with" object, and then the step's context.

export function write({ brief, notes }) {
  return [brief, ...notes.filter(Boolean).map((note) => \`(Revised: \${note})\`)].join("\\n");
}

export function publish({ text }, { idempotencyKey }) {
  // Pass idempotencyKey to the service you call, so that a retry after a crash cannot publish twice.
  return { published: text, idempotencyKey };
}
`;

const SETTINGS = `store: .handraise/handraise.db

# For agents, lessons and reading free-text replies. This one needs OPENAI_API_KEY.
# model: ${DEFAULT_MODEL}

# channels:
#   - type: webhook
#     url: https://example.com/hook
#     secret: \${HOOK_SECRET}
`;

/** Writes a first project into `folder`, and gives the names of its files. Settings that are there already are kept. */
export function writeStarter(folder: string): string[] {
  // A steps.ts would be found before the steps.mjs written here.
  const taken = [FLOW_FILE, "steps.mjs", "steps.ts", "steps.mts", "steps.js", "steps.py"].find((name) =>
    existsSync(join(folder, name)),
  );
  if (taken) {
    throw new HandraiseError(
      "wrong_status",
      `${join(folder, taken)} exists, so nothing was written. Name a new folder: handraise init DIR`,
    );
  }
  const files = new Map([
    [FLOW_FILE, schemaLine("flow", folder) + FLOW],
    ["steps.mjs", STEPS],
  ]);
  const hasSettings = ["handraise.yaml", "handraise.yml"].some((name) => existsSync(join(folder, name)));
  if (!hasSettings) files.set("handraise.yaml", schemaLine("settings", folder) + SETTINGS);
  try {
    mkdirSync(folder, { recursive: true });
    for (const [name, text] of files) writeFileSync(join(folder, name), text, { flag: "wx" });
  } catch (cause) {
    throw new HandraiseError("invalid_input", `Cannot write in ${folder}: ${messageOf(cause)}`, { cause });
  }
  return [...files.keys()];
}

/** Relative where the project has its own copy of Handraise, so that the line works on a colleague's machine too. */
function schemaLine(name: string, folder: string): string {
  const url = new URL(`../../schemas/${name}.schema.json`, import.meta.url);
  const near = relative(folder, fileURLToPath(url)).replaceAll(sep, "/");
  return `# yaml-language-server: $schema=${/^(\.\.\/)*node_modules\//.test(near) ? `./${near}` : url.href}\n`;
}
