import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import { DEFAULT_INTERPRETER } from "../../../tools/run-process.js";
import { ATTACHMENTS } from "../../../tools/workspace.js";
import { runInterpreter } from "./python.js";

const TRIAL_SECONDS = 3;

export interface SourceFile {
  name: string;
  code: string;
}

/** Each line that is followed by a bare or `python` fence names a file, and the fence holds its code. */
export function sourceFilesIn(text: string): SourceFile[] {
  const files: SourceFile[] = [];
  const opening = /^([^\n]+)\n```(?:python)?\n/gm;
  for (let match = opening.exec(text); match; match = opening.exec(text)) {
    const end = text.indexOf("\n```", opening.lastIndex);
    if (end < 0) break;
    files.push({ name: match[1]?.trim() ?? "", code: text.slice(opening.lastIndex, end) });
    opening.lastIndex = end + "\n```".length;
  }
  return files;
}

/** Replaces the workspace's files with these, tries `main.py` for a moment, and gives the code with the outcome. */
export async function saveAndRun(files: readonly SourceFile[], folder: string, signal: AbortSignal): Promise<string> {
  const listing = files.map(({ name, code }) => `${name}\n\`\`\`python\n${code}\n\`\`\``).join("\n");
  const outside = files.find(({ name }) => !isInsideWorkspace(name));
  if (outside)
    return `${listing}\n\nError: "${outside.name}" is not a file name inside the workspace. Nothing was run.`;

  for (const entry of await readdir(folder)) {
    if (entry !== ATTACHMENTS) await rm(join(folder, entry), { recursive: true, force: true });
  }
  for (const { name, code } of files) {
    const file = join(folder, ...name.split(/[\\/]/));
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, code);
  }
  const { stdout, stderr, exitCode } = await runInterpreter({
    command: DEFAULT_INTERPRETER,
    args: ["main.py"],
    folder,
    env: { PYTHONUNBUFFERED: "1", PYTHONIOENCODING: "utf-8" },
    timeoutSeconds: TRIAL_SECONDS,
    signal,
  });
  // A program with a window is still running when its time is up. If it has not complained by then, it works.
  const errorOutput = exitCode === 0 ? "" : stderr.toString().replaceAll(folder + sep, "");
  const success = [stdout.toString().trim(), "The software ran without errors."].filter(Boolean).join("\n\n");
  return `${listing}\n\n${errorOutput.trim() ? errorOutput : success}`;
}

function isInsideWorkspace(name: string): boolean {
  const parts = name.split(/[\\/]/).filter((part) => part !== ".");
  const leaves = parts.some((part) => part === "" || part === "..");
  return parts.length > 0 && !leaves && parts[0]?.toLowerCase() !== ATTACHMENTS;
}
