import { mcpServer } from "../../../agents/mcp-server.js";
import { runToolLoop } from "../../../agents/tool-loop.js";
import type { Tool, Tools } from "../../../agents/tools.js";
import { decodeText } from "../../../base/decode-text.js";
import type { Message as ModelMessage, UserPart } from "../../../models/types.js";
import { loadAttachment } from "../../../questions/attachments.js";
import { CALL_USER, offeredName, toolsNamed, type WorkflowTool } from "../functions.js";
import { type FileRef, type Message, renderInputs, stripInvalidUnicode, textOf } from "../message.js";
import type { TaskResult } from "../schedule/task.js";
import type { AgentNode, Tooling } from "../workflow/model.js";
import { callUserTool } from "./human.js";
import { Memory } from "./memory.js";
import type { NodeContext } from "./node-context.js";

/** What every provider takes as a file. Text is put into the message, and anything else is only named. */
const SENT_AS_FILE = /^(?:image\/(?:png|jpeg|gif|webp)|application\/pdf)\b/;
const SENT_AS_TEXT = /^(?:text\/|application\/(?:json|xml|yaml)\b)/;
const LONGEST_FILE_TEXT = 200_000;

export async function runAgentNode(agent: AgentNode, context: NodeContext): Promise<TaskResult> {
  const { step, task, node } = context;
  const model = context.services.models.require(agent.model, `The agent "${node.id}"`);
  const memory = new Memory(agent.memories, context);
  const inputs = renderInputs(task.inputs);
  const messages = await conversation(agent, context, await memory.recall("gen", inputs));
  const tools = agent.tooling.flatMap((tooling) => toolsOf(tooling, context));
  const answer = await runToolLoop(step, { model, messages, tools, maxRounds: agent.toolRounds });

  let { text } = answer;
  if (agent.reflection !== undefined) {
    const recalled = await memory.recall("post_gen_thinking", inputs);
    const exchange = [`SYSTEM: ${agent.role ?? ""}`, `USER: ${inputs}`, `ASSISTANT: ${text}`];
    const content = [...(recalled ? [recalled] : []), ...exchange, agent.reflection].join("\n\n");
    ({ text } = await runToolLoop(step, { name: "reflection", model, messages: [{ role: "user", content }] }));
  }
  text = stripInvalidUnicode(text);
  const usedTools = answer.messages.length > 1;
  const earlier = answer.messages.slice(0, -1).flatMap((turn) => (turn.role === "assistant" && turn.content) || []);
  return {
    outputs: [{ role: "assistant", text, source: node.id }],
    turns: usedTools && node.contextWindow !== 0 ? [...earlier, text] : undefined,
    remembered: await memory.remember(inputs, text),
  };
}

async function conversation(
  agent: AgentNode,
  context: NodeContext,
  recalled: string | undefined,
): Promise<ModelMessage[]> {
  const { inputs } = context.task;
  const system: ModelMessage[] = agent.role ? [{ role: "system", content: agent.role }] : [];
  if (agent.asPrompt) {
    return [...system, { role: "user", content: (recalled ? `${recalled}\n\n` : "") + renderInputs(inputs) }];
  }
  const turns = await Promise.all(inputs.map((message) => toModelMessage(message, context)));
  if (turns.length === 0) turns.push({ role: "user", content: "" });
  // ChatDev repeats the inputs to an agent that reflects, and its workflows' prompts were tuned on that.
  if (agent.reflection !== undefined) turns.push({ role: "user", content: renderInputs(inputs) });
  if (recalled) {
    const lastAsked = turns.findLastIndex(({ role }) => role === "user");
    turns.splice(lastAsked < 0 ? turns.length : lastAsked, 0, { role: "user", content: recalled });
  }
  return [...system, ...turns];
}

async function toModelMessage(message: Message, context: NodeContext): Promise<ModelMessage> {
  const { role, files = [] } = message;
  const text = textOf(message);
  if (role === "assistant") return { role, content: text };
  const parts = (await Promise.all(files.map((file) => partsOf(file, context)))).flat();
  return { role, content: parts.length > 0 ? [{ text }, ...parts] : text };
}

async function partsOf({ id, name, mediaType }: FileRef, context: NodeContext): Promise<UserPart[]> {
  if (!SENT_AS_FILE.test(mediaType) && !SENT_AS_TEXT.test(mediaType)) return [];
  const data = Buffer.from((await loadAttachment(context.services.foundation.store, id)).data);
  if (SENT_AS_FILE.test(mediaType)) return [{ base64: data.toString("base64"), mediaType, name }];
  const text = decodeText(data);
  const rest =
    text.length > LONGEST_FILE_TEXT ? `\n[${text.length - LONGEST_FILE_TEXT} more characters are left out]` : "";
  return [{ text: `${name}:\n${stripInvalidUnicode(text.slice(0, LONGEST_FILE_TEXT))}${rest}` }];
}

function toolsOf(tooling: Tooling, context: NodeContext): Tools {
  if (tooling.type === "mcp") return [mcpServer(tooling.server)];
  const { functions } = context;
  return tooling.names
    .flatMap((written) => toolsNamed(written, functions))
    .map((own): Tool => {
      const name = offeredName(own, tooling.prefix);
      if (own === CALL_USER) return callUserTool(name, context);
      const { module: _module, ...tool } = functions.tools.get(own) as WorkflowTool;
      return { ...tool, name, execute: (args, call) => tool.execute(args as never, context.forFunction(call)) } as Tool;
    });
}
