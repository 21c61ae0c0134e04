import { HandraiseError } from "../base/errors.js";
import type { FilePart, Message, Model, ToolSpec, Usage } from "../models/types.js";
import { addUsage, NO_USAGE } from "../models/usage.js";
import { secretsIn } from "../questions/masks.js";
import type { AskOptions } from "../questions/options/schema.js";
import type { Attachment } from "../questions/types.js";
import { ASK_HUMAN } from "./ask-human.js";
import { Objections } from "./objections.js";
import { claimName, withOverrides } from "./scope.js";
import { onRecord } from "./step-models.js";
import { type ReadyTool, readyTool, runRound } from "./tool-round.js";
import { invalidAgent, openTools, type ToolContext, type Tools } from "./tools.js";

const DEFAULT_MAX_ROUNDS = 25;

export interface ToolLoopOptions {
  /** The prefix of the loop's journal entries. */
  name?: string;
  model: Model;
  /** Sent exactly as given. */
  messages: readonly Message[];
  tools?: Tools;
  /** Offers the `ask_human` tool. */
  askHuman?: AskOptions;
  /** How many turns may call tools. Default 25. */
  maxRounds?: number;
  /** Gets the conversation so far and its sensitive values, before a person is asked anything. */
  beforeAsking?(messages: readonly Message[], sensitive: readonly string[]): Promise<void>;
  /** Stores the images that the model makes, which are too large to journal. Without it they are dropped. */
  keepFiles?(files: readonly FilePart[]): Promise<Attachment[]>;
  /** Throws to refuse the last answer, which is then not journalled. */
  checkAnswer?(text: string, truncated: boolean): void;
}

export interface ToolLoopResult {
  text: string;
  /** The text was cut off at the token limit. */
  truncated: boolean;
  /** The turns that the loop added, the last answer included. */
  messages: Message[];
  /** The values in those turns' calls that a tool's approval calls sensitive. */
  sensitive: string[];
  /** What `keepFiles` stored. */
  files: Attachment[];
  usage: Usage;
}

/** Calls the model and its tools in turn until it answers. Each call is journalled, so a pause repeats none. */
export async function runToolLoop(step: ToolContext, options: ToolLoopOptions): Promise<ToolLoopResult> {
  const name = claimName(step, options.name ?? "agent");
  const connections: Array<() => unknown> = [];
  const close = (): Promise<unknown> => Promise.allSettled(connections.splice(0).map(async (end) => end()));
  step.onLeave(close);
  try {
    const owner = withOverrides(step, { onLeave: (end) => void connections.push(end) });
    const tools = new Map<string, ReadyTool>();
    for (const [toolName, tool] of await openTools(owner, name, options.tools ?? [])) {
      tools.set(toolName, await readyTool(tool));
    }
    return await converse(step, name, tools, options);
  } finally {
    await close();
  }
}

async function converse(
  step: ToolContext,
  name: string,
  tools: ReadonlyMap<string, ReadyTool>,
  { askHuman, maxRounds = DEFAULT_MAX_ROUNDS, ...options }: ToolLoopOptions,
): Promise<ToolLoopResult> {
  if (askHuman && tools.has(ASK_HUMAN.name)) throw invalidAgent(`"${ASK_HUMAN.name}" is built in. Rename your tool.`);
  const specs = [...[...tools.values()].map(toSpec), ...(askHuman ? [ASK_HUMAN] : [])];
  const model = onRecord(step, options.model);
  const messages = [...options.messages];
  const objections = new Objections();
  const secrets: string[] = [];
  const beforeAsking = async (): Promise<void> => options.beforeAsking?.(messages, sensitiveIn(messages, tools));
  const files: Attachment[] = [];
  let usage = NO_USAGE;
  for (let turn = 1; ; turn++) {
    const toolChoice = objections.isExhausted ? "none" : "auto";
    const reply = await step.once(`${name}/${turn}/model`, async () => {
      const { files: made, ...fresh } = await model.generate({
        messages,
        tools: specs,
        toolChoice,
        signal: step.signal,
      });
      // Thrown before it is journalled, so that a retry asks the model again.
      if (fresh.message.toolCalls && objections.isExhausted) throw keptRepeating();
      if (!fresh.message.toolCalls) options.checkAnswer?.(fresh.message.content, fresh.truncated);
      return { ...fresh, kept: made && (await options.keepFiles?.(made)) };
    });
    const { message, truncated } = reply;
    usage = addUsage(usage, reply.usage);
    messages.push(message);
    files.push(...(reply.kept ?? []));
    if (!message.toolCalls) {
      const added = messages.slice(options.messages.length);
      return { text: message.content, truncated, messages: added, sensitive: sensitiveIn(added, tools), usage, files };
    }
    if (turn > maxRounds) {
      const text = `The agent was still calling tools after ${maxRounds} rounds. Raise its limit, or narrow its task.`;
      throw new HandraiseError("loop_limit", text);
    }
    const round = {
      name: `${name}/${turn}`,
      agent: name,
      tools,
      askHuman,
      objections,
      secrets,
      truncated,
      beforeAsking,
    };
    messages.push(...(await runRound(step, round, message.toolCalls)));
  }
}

function sensitiveIn(messages: readonly Message[], tools: ReadonlyMap<string, ReadyTool>): string[] {
  const calls = messages.flatMap((message) => (message.role === "assistant" && message.toolCalls) || []);
  return calls.flatMap(({ name, args }) => secretsIn([args], tools.get(name)?.approval?.sensitive ?? []));
}

function toSpec({ tool, shape }: ReadyTool): ToolSpec {
  const { $schema: _, ...parameters } = shape.json;
  return { name: tool.name, description: tool.description, parameters };
}

function keptRepeating(): HandraiseError {
  return new HandraiseError(
    "loop_limit",
    "The agent kept proposing calls that a person had refused or changed. Tell it what to do after a refusal, then retry.",
  );
}
