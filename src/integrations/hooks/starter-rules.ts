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
/** None of these writes or runs anything, except by the options in `UNSAFE_OPTION`. So no `find`, `sed` or `rg`. */
const LOOKING = ["ls", "pwd", "cat", "head", "tail", "wc", "grep", "git status", "git diff", "git log", "git show"];
/** git takes any start of an option's name, and a shell drops quotes and backslashes and expands braces. */
const UNSAFE_OPTION = String.raw`--ou|--ext|--textc|-\S*[\x22\x27\\]|[{]`;
const PRIVATE_PATH = String.raw`\.(env|ssh|aws|netrc|npmrc|pem|handraise)\b|credentials|/environ\b`;

/** Lets an agent look around without asking. Everything else still asks. */
export function starterRules(agent: Agent): Rule[] {
  const { shell, reading } = TOOLS[agent];
  const kinds = reading.map((tool) => `${agent}/${tool}`);
  const isPrivate = `content.exists(name, type(content[name]) == string && content[name].matches(r'${PRIVATE_PATH}'))`;
  return [
    { name: `${agent} reads files`, kind: kinds, when: `!${isPrivate}`, action: "allow" },
    {
      name: `${agent} looks around`,
      kind: `${agent}/${shell}`,
      command: LOOKING,
      when: `!content.command.matches(r'${PRIVATE_PATH}|${UNSAFE_OPTION}')`,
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
