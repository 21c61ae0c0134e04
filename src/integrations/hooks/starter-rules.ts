import { parseDocument, stringify, type YAMLSeq } from "yaml";
import type { Rule } from "../../rules/schema.js";
import type { RuleSet } from "../../rules/types.js";
import type { Agent } from "./dialects.js";

const TOOLS: Record<Agent, { shell: string; reading: string[] }> = {
  "claude-code": { shell: "Bash", reading: ["Read", "Glob", "Grep", "TodoWrite", "AskUserQuestion", "ExitPlanMode"] },
  codex: { shell: "Bash", reading: ["update_plan", "view_image"] },
  gemini: {
    shell: "run_shell_command",
    reading: ["read_file", "read_many_files", "list_directory", "glob", "grep_search", "write_todos", "update_topic"],
  },
};
/** None of these writes or runs anything, except as in `WRITING`. So no `find`, `sed` or `rg`. */
const LOOKING = ["ls", "pwd", "cat", "head", "tail", "wc", "grep", "git status", "git diff", "git log", "git show"];
const WRITING = ["git diff --output", "git log --output", "git show --output"];
const PRIVATE = "['.env', '.ssh', '.aws', '.netrc', '.npmrc', '.pem', '.handraise', 'credentials', '/environ']";

/** Lets an agent look around without asking. Everything else still asks. They use no pattern, whose engine loads slowly. */
export function starterRules(agent: Agent): Rule[] {
  const { shell, reading } = TOOLS[agent];
  const isPrivate = (text: string): string => `${PRIVATE}.exists(part, ${text}.contains(part))`;
  const listed = "(type(content[name]) == list ? content[name] : [content[name]])";
  return [
    {
      name: `${agent} reads files`,
      kind: reading.map((tool) => `${agent}/${tool}`),
      when: `!content.exists(name, ${listed}.exists(item, type(item) == string && ${isPrivate("item")}))`,
      action: "allow",
    },
    { name: `${agent} writes with git`, kind: `${agent}/${shell}`, command: WRITING, action: "ask" },
    {
      name: `${agent} looks around`,
      kind: `${agent}/${shell}`,
      command: LOOKING,
      when: `!${isPrivate("content.command")}`,
      action: "allow",
    },
  ];
}

export function rulesText(rules: readonly Rule[]): string {
  return stringify({ rules }, { lineWidth: 0 });
}

/** The rules in force, with their comments, and after them those of `added` that are new. Undefined if none is. */
export function withRules({ rules, text }: RuleSet, added: readonly Rule[]): string | undefined {
  const missing = added.filter(({ name }) => !rules.some((rule) => rule.name === name));
  if (missing.length === 0) return undefined;
  if (text === null || rules.length === 0) return rulesText([...rules, ...missing]);
  const document = parseDocument(text);
  const list = (document.get("rules") ?? document.contents) as YAMLSeq;
  for (const rule of missing) list.add(document.createNode(rule));
  return document.toString({ lineWidth: 0 });
}
