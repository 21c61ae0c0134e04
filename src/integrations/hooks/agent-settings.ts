import { existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { applyEdits, type JSONPath, modify, type ParseError, parse } from "jsonc-parser";
import { HandraiseError } from "../../base/errors.js";
import { isRecord } from "../../base/options.js";
import { replaceFile } from "../../base/replace-file.js";
import { readText } from "../../documents/read-text.js";
import { type Agent, DIALECTS } from "./dialects.js";

/** The agent's own time-out lets the call run, so it comes well after the hook's. */
const TIMEOUT_MARGIN_MS = 60_000;
const STATUS = "Waiting for approval in Handraise";

interface Layout {
  folder: string;
  file: string;
  userFolder(env: NodeJS.ProcessEnv): string;
  handler(command: string, timeoutMs: number): object;
  /** What the user must still do. */
  advice: string[];
}

const LAYOUTS: Record<Agent, Layout> = {
  "claude-code": {
    folder: ".claude",
    file: "settings.json",
    userFolder: (env) => env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude"),
    handler: (command, ms) => ({
      type: "command",
      command,
      timeout: ms / 1000,
      onFailure: "block",
      statusMessage: STATUS,
    }),
    advice: [
      "Start Claude Code anew, and check that /hooks lists the hook.",
      "Use version 2.1.295 or later. An earlier one runs the call if the hook itself is killed or hangs.",
    ],
  },
  codex: {
    folder: ".codex",
    file: "hooks.json",
    userFolder: (env) => env.CODEX_HOME || join(homedir(), ".codex"),
    handler: (command, ms) => ({ type: "command", command, timeout: ms / 1000, statusMessage: STATUS }),
    advice: [
      "Start Codex and trust the hook in /hooks. Until you do, and after each change to it, Codex skips it and nothing is gated.",
      "Codex still shows its own prompts after an approval. To answer only in Handraise, start it with --ask-for-approval never.",
    ],
  },
  gemini: {
    folder: ".gemini",
    file: "settings.json",
    userFolder: (env) => join(env.GEMINI_CLI_HOME || homedir(), ".gemini"),
    handler: (command, ms) => ({ name: "handraise", type: "command", command, timeout: ms }),
    advice: [
      "Start Gemini CLI anew in a folder that it trusts, and check that /hooks lists the hook. Otherwise nothing is gated.",
      "It still shows its own prompts after an approval. To answer only in Handraise, start it with --approval-mode yolo.",
    ],
  },
};

export function settingsFileOf(agent: Agent, isProject: boolean): string {
  const { folder, file, userFolder } = LAYOUTS[agent];
  return resolve(isProject ? folder : userFolder(process.env), file);
}

/** Adds the hook, in place of any earlier one of ours. Gives what the user must still do. */
export function installHook(agent: Agent, file: string, words: readonly string[], waitMs: number): string[] {
  const { handler, advice } = LAYOUTS[agent];
  // Any other failure, such as a Node that has since been removed, would let the call run.
  const command = `${words.map(quoted).join(" ")} || { echo 'The Handraise hook failed, so the call is refused.' >&2; exit 2; }`;
  const timeoutMs = Math.ceil((waitMs + TIMEOUT_MARGIN_MS) / 1000) * 1000;
  const settings = new SettingsFile(file);
  removeOurs(agent, settings);
  const path = ["hooks", DIALECTS[agent].events[0]];
  settings.set([...path, settings.listAt(path).length], { matcher: "*", hooks: [handler(command, timeoutMs)] });
  settings.save();
  const isOff = settings.at(["disableAllHooks"]) === true || settings.at(["hooksConfig", "enabled"]) === false;
  return isOff ? [`Turn hooks back on in ${file}, which has them off.`, ...advice] : advice;
}

/** False where there was none. */
export function uninstallHook(agent: Agent, file: string): boolean {
  const settings = new SettingsFile(file);
  if (!removeOurs(agent, settings)) return false;
  const path = ["hooks", DIALECTS[agent].events[0]];
  if (settings.listAt(path).length === 0) settings.set(path, undefined);
  if (Object.keys(settings.at(["hooks"]) ?? {}).length === 0) settings.set(["hooks"], undefined);
  settings.save();
  return true;
}

function removeOurs(agent: Agent, settings: SettingsFile): boolean {
  const event = ["hooks", DIALECTS[agent].events[0]];
  const ours = new RegExp(`(handraise|cli[/\\\\]bin\\.js)['"]? hook ${agent}( |$)`);
  let found = false;
  for (const group of [...settings.listAt(event).keys()].reverse()) {
    const path = [...event, group, "hooks"];
    for (const index of [...settings.listAt(path).keys()].reverse()) {
      if (!ours.test(String(settings.at([...path, index, "command"])))) continue;
      settings.set(settings.listAt(path).length === 1 ? [...event, group] : [...path, index], undefined);
      found = true;
    }
  }
  return found;
}

function quoted(word: string): string {
  return /^[\w./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A JSON file that is edited in place, so that its comments, order and indentation stay. */
class SettingsFile {
  private text: string;

  constructor(private readonly file: string) {
    this.text = (existsSync(file) && readText(file, { code: "invalid_config" }).trim()) || "{}";
    const errors: ParseError[] = [];
    const value: unknown = parse(this.text, errors, { allowTrailingComma: true });
    const line = errors[0] && this.text.slice(0, errors[0].offset).split("\n").length;
    if (line) throw this.invalid(`it is not valid JSON, at line ${line}`);
    if (!isRecord(value) || !isRecord(this.at(["hooks"]) ?? {})) throw this.invalid("it and its hooks must be objects");
  }

  at(path: JSONPath): unknown {
    const root: unknown = parse(this.text, [], { allowTrailingComma: true });
    return path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], root);
  }

  listAt(path: JSONPath): unknown[] {
    const list = this.at(path) ?? [];
    if (Array.isArray(list)) return list;
    throw this.invalid(`${path.join(".")} must be a list`);
  }

  set(path: JSONPath, value: unknown): void {
    const indent = /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? "  ";
    const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
    this.text = applyEdits(this.text, modify(this.text, path, value, { formattingOptions }));
  }

  /** Through any link, as into a folder of dotfiles, and with the mode that the file had. */
  save(): void {
    const found = statSync(this.file, { throwIfNoEntry: false });
    replaceFile(found ? realpathSync(this.file) : this.file, `${this.text}\n`, found && found.mode & 0o777);
  }

  private invalid(why: string): HandraiseError {
    return new HandraiseError(
      "invalid_config",
      `${this.file} was left as it is, because ${why}. Correct it, and try again.`,
    );
  }
}
