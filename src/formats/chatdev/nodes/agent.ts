import { extension } from "mime-types";
import { isShownAsFile } from "../../../agents/file-result.js";
import { mcpServer } from "../../../agents/mcp-server.js";
import { runToolLoop } from "../../../agents/tool-loop.js";
import { mergeApproval, type Tool, type Tools } from "../../../agents/tools.js";
import { decodeText } from "../../../base/decode-text.js";
import type { FilePart, Message as ModelMessage, UserPart } from "../../../models/types.js";
import { loadAttachment } from "../../../questions/attachments.js";
import type { Attachment } from "../../../questions/types.js";
import { toTool } from "../../../tools/catalogue.js";
import { keepArtifact } from "../artifacts.js";
import { builtInsFor, CALL_USER, offeredName, toolsNamed, type WorkflowTool } from "../functions.js";
import { type FileRef, type Message, renderInputs, stripInvalidUnicode, textOf } from "../message.js";
import type { TaskResult } from "../schedule/task.js";
import type { AgentNode, Tooling } from "../workflow/model.js";
import { callUserTool } from "./human.js";
import { Memory } from "./memory.js";
import type { NodeContext } from "./node-context.js";
import { withSkills } from "./skills.js";

/** Text is put into the message. Whatever is neither text nor a file that models take is only named. */
const SENT_AS_TEXT = /^(?:text\/|application\/(?:json|xml|yaml)\b)/;
const LONGEST_FILE_TEXT = 200_000;

export async function runAgentNode(agent: AgentNode, context: NodeContext): Promise<TaskResult> {
  const { step, task, node } = context;
  const model = context.services.models.require(agent.model, `The agent "${node.id}"`);
  const memory = new Memory(agent.memories, context);
  const inputs = renderInputs(task.inputs);
  const own = agent.tooling.flatMap((tooling) => toolsOf(tooling, context));
  const { tools, guide } = await withSkills(agent.skills, own, context);
  const role = [agent.role, guide].filter(Boolean).join("\n\n");
  const messages = await conversation({ ...agent, role }, context, await memory.recall("gen", inputs));
  const keepFiles = (files: readonly FilePart[]): Promise<Attachment[]> => keepImages(files, context);
  const answer = await runToolLoop(step, { model, messages, tools, maxRounds: agent.toolRounds, keepFiles });
  const files = answer.files.map(({ size: _size, ...file }) => file);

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
    outputs: [{ role: "assistant", text, source: node.id, ...(files.length > 0 && { files }) }],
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
  if (!isShownAsFile(mediaType) && !SENT_AS_TEXT.test(mediaType)) return [];
  const data = Buffer.from((await loadAttachment(context.services.foundation.store, id)).data);
  if (isShownAsFile(mediaType)) return [{ base64: data.toString("base64"), mediaType, name }];
  const text = decodeText(data);
  const rest =
    text.length > LONGEST_FILE_TEXT ? `\n[${text.length - LONGEST_FILE_TEXT} more characters are left out]` : "";
  return [{ text: `${name}:\n${stripInvalidUnicode(text.slice(0, LONGEST_FILE_TEXT))}${rest}` }];
}

/** What a model draws is in no workspace, so the same name in a later round replaces it for the next reviewer. */
async function keepImages(
  files: readonly FilePart[],
  { step, node, task, services }: NodeContext,
): Promise<Attachment[]> {
  const origin = {
    runId: step.runId,
    step: node.id,
    workspace: `images-${task.mode === "call" ? task.ticket : task.copy}`,
  };
  const kept: Attachment[] = [];
  for (const { base64, mediaType } of files) {
    const path = `${node.id.replace(/[^\p{L}\p{N}]+/gu, "-")}-${kept.length + 1}.${extension(mediaType) || "bin"}`;
    const data = Buffer.from(base64, "base64");
    kept.push(await keepArtifact(services.foundation, origin, { path, data, stamp: "", change: "created" }));
  }
  return kept;
}

function toolsOf(tooling: Tooling, context: NodeContext): Tools {
  if (tooling.type === "mcp") return [mcpServer(tooling.server)];
  return tooling.tools.flatMap(({ name: written, approval }) =>
    toolsNamed(written, context.functions).map((own): Tool => {
      const tool = toolNamed(own, offeredName(own, tooling.prefix), context);
      return approval ? { ...tool, approval: mergeApproval(tool.approval, approval) } : tool;
    }),
  );
}

function toolNamed(own: string, name: string, context: NodeContext): Tool {
  const { functions, workflow } = context;
  if (own === CALL_USER) return callUserTool(name, context);
  const [builtIn] = builtInsFor(own, functions);
  if (builtIn) {
    // A run has one report and one list of sources, so that its writer finds what its subgraphs have gathered.
    const folder = context.workspaceFolder(builtIn.module === "deep_research" ? 0 : undefined);
    return {
      ...toTool(
        builtIn,
        () => folder,
        (variable) => workflow.environment.get(variable),
      ),
      name,
    };
  }
  const { module: _module, ...tool } = functions.tools.get(own) as WorkflowTool;
  return { ...tool, name, execute: (args, call) => tool.execute(args as never, context.forFunction(call)) } as Tool;
}
