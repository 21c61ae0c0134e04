import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { HandraiseError, messageOf } from "../../base/errors.js";
import { parseExactJson } from "../../base/exact-json.js";
import { isRecord } from "../../base/options.js";
import { fileChangeIn } from "../../questions/call-shapes.js";
import { MASK, replaceSecrets } from "../../questions/find-secrets.js";
import type { QuestionInput } from "../../questions/types.js";
import { callQuestion } from "../call-question.js";
import { type Agent, DIALECTS, type HookEvent } from "./dialects.js";

const LARGEST_FILE_SHOWN = 64 * 1024;

export function readEvent(agent: Agent, text: string): HookEvent {
  const { title, events } = DIALECTS[agent];
  const invalid = (why: string): Error => new HandraiseError("invalid_input", `This is no event of ${title}: ${why}`);
  let event: unknown;
  try {
    event = parseExactJson(text);
  } catch (error) {
    throw invalid(error instanceof SyntaxError ? "it is not JSON." : messageOf(error));
  }
  if (!isRecord(event) || typeof event.tool_name !== "string" || !event.tool_name || !isRecord(event.tool_input)) {
    throw invalid("it needs a tool_name, and an object as tool_input.");
  }
  const name = String(event.hook_event_name ?? events[0]);
  if (!events.includes(name)) throw invalid(`hook_event_name must be ${events.join(" or ")}.`);
  return { ...event, hook_event_name: name, tool_name: event.tool_name, tool_input: event.tool_input };
}

export function questionOn(
  agent: Agent,
  { tool_name: tool, tool_input: args, cwd, session_id }: HookEvent,
): QuestionInput {
  const start = typeof cwd === "string" ? cwd : process.cwd();
  // The shell tools of Gemini CLI and Codex can name a folder of their own.
  const own = "command" in args ? (args.dir_path ?? args.workdir) : undefined;
  const folder = typeof own === "string" ? resolve(start, own) : start;
  const fileBefore = replacedText(args, folder);
  return callQuestion({
    source: agent,
    tool,
    args,
    message: `May ${DIALECTS[agent].title} use ${tool} in ${folder}?`,
    scope: folder,
    metadata: {
      framework: agent,
      cwd: folder,
      ...(typeof session_id === "string" && { session: session_id }),
      ...(fileBefore !== undefined && { fileBefore }),
    },
  });
}

/** What a file that the call replaces holds now, so that the approver sees a diff. Its keys are never sent. */
function replacedText(args: Record<string, unknown>, folder: string): unknown {
  const change = fileChangeIn(args);
  if (!change || change.edits[0]?.before !== undefined) return undefined;
  try {
    const file = resolve(folder, change.path);
    const found = statSync(file);
    if (!found.isFile() || found.size > LARGEST_FILE_SHOWN) return undefined;
    const text = readFileSync(file, "utf8");
    return text.includes("\0") ? undefined : replaceSecrets(text, () => MASK);
  } catch {
    return undefined;
  }
}
