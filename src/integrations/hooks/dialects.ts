type Arguments = Record<string, unknown>;

/** A tool call as an agent reports it, in the fields that the three have in common. */
export interface HookEvent {
  hook_event_name: string;
  tool_name: string;
  tool_input: Arguments;
  cwd?: unknown;
  session_id?: unknown;
}

/** What one program sends to a hook, and which replies it obeys. An undefined reply is to print nothing. */
export interface Dialect {
  title: string;
  /** The events that can be answered. The first is the one to install, since it comes for every call. */
  events: readonly [string, ...string[]];
  allow(event: HookEvent, edited: Arguments | undefined): object | undefined;
  refuse(eventName: string, reason: string): object;
  /** Whether the program is sure to run this edit in place of the original. */
  takesEdit(original: Arguments, edited: Arguments): boolean;
}

const PERMISSION_REQUEST = "PermissionRequest";
/** These tools are themselves questions to the user, which an "allow" would answer in their place. */
const CLAUDE_PROMPTS = ["AskUserQuestion", "ExitPlanMode"];

function permission(decision: object): object {
  return { hookSpecificOutput: { hookEventName: PERMISSION_REQUEST, decision } };
}

function beforeUse(fields: object): object {
  return { hookSpecificOutput: { hookEventName: "PreToolUse", ...fields } };
}

function deny(eventName: string, reason: string): object {
  if (eventName === PERMISSION_REQUEST) return permission({ behavior: "deny", message: reason });
  return beforeUse({ permissionDecision: "deny", permissionDecisionReason: reason });
}

const claudeCode: Dialect = {
  title: "Claude Code",
  events: ["PreToolUse", PERMISSION_REQUEST],
  allow({ hook_event_name, tool_name }, updatedInput) {
    if (CLAUDE_PROMPTS.includes(tool_name) && !updatedInput) return undefined;
    if (hook_event_name === PERMISSION_REQUEST) return permission({ behavior: "allow", updatedInput });
    const additionalContext = updatedInput && "A person changed the arguments of this call before they approved it.";
    const permissionDecisionReason = "Approved in Handraise.";
    return beforeUse({ permissionDecision: "allow", permissionDecisionReason, updatedInput, additionalContext });
  },
  refuse: deny,
  takesEdit: () => true,
};

const codex: Dialect = {
  title: "Codex",
  events: ["PreToolUse", PERMISSION_REQUEST],
  // Before a tool's use, Codex takes a plain "allow" for an error of the hook.
  allow: ({ hook_event_name }) =>
    hook_event_name === PERMISSION_REQUEST ? permission({ behavior: "allow" }) : undefined,
  refuse: deny,
  // A version that does not know edits takes one for an error too, and runs the original.
  takesEdit: () => false,
};

const gemini: Dialect = {
  title: "Gemini CLI",
  events: ["BeforeTool"],
  allow: (_event, tool_input) => ({
    decision: "allow",
    ...(tool_input && { hookSpecificOutput: { hookEventName: "BeforeTool", tool_input } }),
  }),
  refuse: (_eventName, reason) => ({ decision: "deny", reason }),
  // It lays an edit over the original, so an argument that was removed would come back.
  takesEdit: (original, edited) => Object.keys(original).every((key) => Object.hasOwn(edited, key)),
};

export const DIALECTS = { "claude-code": claudeCode, codex, gemini };
export type Agent = keyof typeof DIALECTS;
export const AGENTS = Object.keys(DIALECTS) as Agent[];

export function isAgent(name: unknown): name is Agent {
  return AGENTS.includes(name as Agent);
}
