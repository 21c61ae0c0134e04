import { z } from "zod";
import { isToolSource, type Tool, type ToolContext, type Tools } from "../../../agents/tools.js";
import { decodeText } from "../../../base/decode-text.js";
import { eventsOfRun } from "../../../store/audit-log.js";
import { Workspace } from "../../../tools/workspace.js";
import type { Skill } from "../workflow/model.js";
import { MOST_SKILL_BYTES, SKILL_FILE } from "../workflow/read-skills.js";
import type { NodeContext } from "./node-context.js";

const ACTIVATED = "skill.activated";

/** An agent's tools with those that load skills, and what its system message must say of them. */
export async function withSkills(
  all: readonly Skill[],
  tools: Tools,
  context: NodeContext,
): Promise<{ tools: Tools; guide?: string }> {
  if (all.length === 0) return { tools };
  // An MCP server's tools are not known until it is asked, and may be the ones that a skill wants.
  const offers = (name: string): boolean => tools.some((tool) => isToolSource(tool) || tool.name === name);
  const skills = all.filter(({ allowedTools }) => allowedTools.length === 0 || allowedTools.some(offers));
  for (const { name, allowedTools } of all.filter((skill) => !skills.includes(skill))) {
    const warning = `The skill "${name}" is left out: the agent has none of its tools (${allowedTools.join(", ")}).`;
    await context.step.once(`skip skill ${name}`, () => context.warn(warning));
  }
  if (skills.length === 0) return { tools };
  const active = new ActiveSkills(skills, context);
  const confined = tools.map((entry): Tools[number] =>
    isToolSource(entry)
      ? { open: async (step, name) => (await entry.open(step, name)).map((tool) => active.confine(tool)) }
      : active.confine(entry as Tool),
  );
  const list = skills.map(({ name, description }) => `- ${name}: ${description}`);
  const guide = ["When one of these skills fits the task, call activate_skill and follow what it returns.", ...list];
  return { tools: [...confined, ...active.tools()], guide: guide.join("\n") };
}

/** Activations are read back from the audit log, because a step that resumes does not repeat its finished calls. */
class ActiveSkills {
  constructor(
    private readonly skills: readonly Skill[],
    private readonly context: NodeContext,
  ) {}

  confine(tool: Tool): Tool {
    const execute = async (args: Record<string, unknown>, call: ToolContext): Promise<unknown> => {
      const { name, allowedTools = [] } = (await this.activated()).at(-1) ?? {};
      if (allowedTools.length === 0 || allowedTools.includes(tool.name)) return tool.execute(args, call);
      throw new Error(`While the skill "${name}" is active, only these tools run: ${allowedTools.join(", ")}.`);
    };
    return { ...tool, execute };
  }

  tools(): Tools {
    const { step, services, node } = this.context;
    const skill_name = z.enum(this.skills.map(({ name }) => name));
    const activate: Tool<{ skill_name: string }> = {
      name: "activate_skill",
      description: "Get a skill's instructions.",
      parameters: z.object({ skill_name }),
      execute: async ({ skill_name: name }) => {
        const skill = this.skills.find((known) => known.name === name);
        if (!skill) throw new Error(`There is no skill "${name}".`);
        const instructions = read(skill, SKILL_FILE);
        const data = { step: node.id, skill: name, firing: step.idempotencyKey };
        await services.foundation.audit.record({ type: ACTIVATED, runId: step.runId, data });
        return { skill_name: name, allowed_tools: skill.allowedTools, instructions };
      },
    };
    const readFile: Tool<{ skill_name: string; relative_path: string }> = {
      name: "read_skill_file",
      description: "Read a text file that an activated skill's instructions name.",
      parameters: z.object({ skill_name, relative_path: z.string() }),
      execute: async ({ skill_name: name, relative_path: path }) => {
        const skill = (await this.activated()).find((known) => known.name === name);
        if (!skill) throw new Error(`Activate the skill "${name}" first.`);
        return { skill_name: name, relative_path: path, content: read(skill, path) };
      },
    };
    return [activate, readFile];
  }

  private async activated(): Promise<Skill[]> {
    const { step, services } = this.context;
    const events = await eventsOfRun(services.foundation.store, step.runId, ACTIVATED);
    const own = events.filter(({ data }) => data.firing === step.idempotencyKey);
    return own.flatMap(({ data }) => this.skills.filter(({ name }) => name === data.skill));
  }
}

function read({ folder }: Skill, path: string): string {
  return decodeText(new Workspace(folder).read(path, MOST_SKILL_BYTES));
}
