import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { HandraiseError, messageOf } from "../base/errors.js";

/** Each is a folder in starters/. All but `flow` have a guide of the same name. */
export const STARTERS = {
  flow: "a flow file with one review",
  "first-approval": "a script that asks before it acts",
  "refund-agent": "an agent whose refunds go through rules and grants",
  "coding-agent": "approving a coding agent's commands from a phone",
  "content-pipeline": "a flow that learns from its reviewer",
  "from-crewai": "a CrewAI flow file, with Python steps",
  "from-chatdev": "a ChatDev workflow with a human node",
  production: "a server with its settings and container files",
};
export type Starter = keyof typeof STARTERS;

const SETTINGS_FILE = "handraise.yaml";
/** A project has one settings file, and a flow would find any of these before the steps.mjs of a starter. */
const RIVALS: Record<string, string[]> = {
  [SETTINGS_FILE]: ["handraise.yml"],
  "steps.mjs": ["steps.ts", "steps.mts", "steps.js", "steps.py"],
};

const inPackage = (path: string): URL => new URL(`../../${path}`, import.meta.url);

/** Copies a starter into `folder`, or nothing if a file is in the way. Settings that are there already are kept. */
export function writeStarter(starter: Starter, folder: string): { written: string[]; kept: string | undefined } {
  const source = fileURLToPath(inPackage(`starters/${starter}`));
  const names = readdirSync(source, { recursive: true, encoding: "utf8" })
    .filter((name) => statSync(join(source, name)).isFile())
    .sort();
  const inTheWay = (name: string): string | undefined =>
    [name, ...(RIVALS[name] ?? [])].map((each) => join(folder, each)).find(existsSync);
  const others = names.filter((name) => name !== SETTINGS_FILE);
  const taken = others.map(inTheWay).find(Boolean);
  if (taken) {
    throw new HandraiseError(
      "wrong_status",
      `${taken} exists, so nothing was written. Name a new folder: handraise init DIR`,
    );
  }
  const hasSettings = names.includes(SETTINGS_FILE);
  const kept = hasSettings ? inTheWay(SETTINGS_FILE) : undefined;
  const written = hasSettings && !kept ? [...others, SETTINGS_FILE] : others;
  try {
    for (const name of written) {
      const file = join(folder, name);
      mkdirSync(dirname(file), { recursive: true });
      const text = readFileSync(join(source, name), "utf8").replace(
        /(?<=\$schema=)(?:\.\.\/)+(schemas\/\S+)/,
        (_, schema: string) => schemaAddress(schema, dirname(file)),
      );
      writeFileSync(file, text, { flag: "wx" });
    }
  } catch (cause) {
    throw new HandraiseError("invalid_input", `Cannot write in ${folder}: ${messageOf(cause)}`, { cause });
  }
  return { written: written.map((name) => join(folder, name)), kept };
}

export function guideOf(starter: Starter): string {
  return relative(".", fileURLToPath(inPackage(`docs/guides/${starter}.md`)));
}

/** Relative where the project has its own copy of Handraise, so that the line works on a colleague's machine too. */
function schemaAddress(schema: string, folder: string): string {
  const url = inPackage(schema);
  const near = relative(folder, fileURLToPath(url)).replaceAll(sep, "/");
  return /^(\.\.\/)*node_modules\//.test(near) ? `./${near}` : url.href;
}
