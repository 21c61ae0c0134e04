import { resolve } from "node:path";
import type { McpServerOptions } from "../../../agents/mcp-options.js";
import { isMapping } from "../../../base/options.js";
import { didYouMean } from "../../../base/suggest.js";
import type { ModelSettings, RetrySettings } from "../../../models/types.js";
import { isInstalled } from "../../../tools/programs.js";
import type { Fields } from "./fields.js";
import type { AgentNode, MemoryUse, Tooling } from "./model.js";
import type { ReadContext, Requirements } from "./read-context.js";
import { readApproval } from "./read-question.js";
import { readSkills } from "./read-skills.js";

const STAGES = ["pre_gen_thinking", "gen", "post_gen_thinking", "finished"];
/** Parameters that we act on. Any other goes into the request as it is. */
const OWN_PARAMS = new Set(
  "temperature max_tokens max_output_tokens top_p seed stop timeout tool_loop_limit protocol stream".split(" "),
);
const RETRY_LISTS = [
  "retry_on_status_codes",
  "retry_on_exception_types",
  "non_retry_exception_types",
  "retry_on_error_substrings",
];
/** As long as the OpenAI client that ChatDev uses waits. */
const DEFAULT_TIMEOUT_SECONDS = 600;

export function readAgent(config: Fields, stores: readonly string[], context: ReadContext): AgentNode {
  const thinking = config.has("thinking") ? config.child("thinking") : undefined;
  const reflects = thinking?.requiredChoice("type", ["reflection"]);
  return {
    type: "agent",
    role: config.text("role"),
    model: readModel(config),
    asPrompt: config.choice("input_mode", ["messages", "prompt"]) === "prompt",
    reflection: reflects && thinking?.child("config").requiredText("reflection_prompt"),
    toolRounds: config.child("params").number("tool_loop_limit", { whole: true, least: 1 }) ?? 50,
    tooling: readTooling(config, context),
    memories: config.children("memories").map((use) => readMemoryUse(use, stores)),
    skills: readSkills(config.child("skills"), context),
  };
}

function readModel(config: Fields): ModelSettings | undefined {
  const model = config.text("name");
  if (model === undefined) {
    return config.warn("name", 'No model is named, which ChatDev refuses. The "model" of your settings is used.');
  }
  if (!config.has("provider")) config.warn("provider", 'No provider is named, which ChatDev refuses. It is "openai".');
  const provider = config.choice("provider", ["openai", "gemini", "anthropic"]) ?? "openai";
  const params = config.child("params");
  const count = { whole: true, least: 1 };
  const stop = params.texts("stop");
  const others = Object.entries(params.values).filter(([name]) => !OWN_PARAMS.has(name) && params.has(name));
  return {
    model,
    provider,
    baseUrl: config.text("base_url"),
    apiKey: config.text("api_key"),
    temperature: params.number("temperature") ?? (provider === "openai" ? 0.7 : undefined),
    maxTokens: params.number("max_tokens", count) ?? params.number("max_output_tokens", count),
    topP: params.number("top_p"),
    seed: params.number("seed"),
    stop: stop.length > 0 ? stop : undefined,
    params: others.length > 0 ? Object.fromEntries(others) : undefined,
    timeoutSeconds: params.number("timeout", { above: 0 }) ?? DEFAULT_TIMEOUT_SECONDS,
    retry: readRetry(config.child("retry")),
  };
}

function readRetry(retry: Fields): RetrySettings {
  for (const key of RETRY_LISTS.filter((list) => retry.texts(list).length > 0)) {
    retry.warn(key, "This has no effect. Transport errors and HTTP 408, 409, 425, 429 and 5xx are retried.");
  }
  return {
    maxAttempts: retry.flag("enabled", true) ? (retry.number("max_attempts", { whole: true, least: 1 }) ?? 5) : 1,
    minWaitSeconds: retry.number("min_wait_seconds", { least: 0 }) ?? 1,
    maxWaitSeconds: retry.number("max_wait_seconds", { least: 0 }) ?? 6,
  };
}

function readTooling(agent: Fields, { requirements, folder }: ReadContext): Tooling[] {
  const isSingle = isMapping(agent.raw("tooling"));
  if (isSingle) agent.warn("tooling", '"tooling" is not a list, which ChatDev refuses. It is read as a list of one.');
  const references: Requirements["tools"][number] = [];
  requirements.tools.push(references);

  return (isSingle ? [agent.child("tooling")] : agent.children("tooling")).flatMap((entry): Tooling[] => {
    const type = entry.requiredChoice("type", ["function", "mcp_remote", "mcp_local"]);
    const prefix = entry.text("prefix");
    const config = entry.child("config");
    if (type === undefined) return [];
    // It is as natural beside "type" as inside "config", and must not be ignored in either place.
    const approval = readApproval(config) ?? readApproval(entry);
    if (type === "function") {
      const named = config.children("tools").map((fields) => ({ fields, key: "name", name: toolName(fields), prefix }));
      references.push(...named.filter(({ name }) => name));
      const tools = named.map(({ fields, name }) => ({ name, approval: readApproval(fields) ?? approval }));
      return [{ type, prefix, tools }];
    }
    if (type === "mcp_local") requirements.code.push({ fields: config, key: "command", name: "A local MCP server" });
    const server = type === "mcp_local" ? readLocalServer(config, folder) : readRemoteServer(config);
    return [{ type: "mcp", server: { ...server, prefix, approval: approval || undefined } }];
  });
}

function readRemoteServer(config: Fields): McpServerOptions {
  const timeoutSeconds = config.number("timeout", { above: 0 });
  return { url: config.requiredText("server"), headers: config.textMap("headers"), timeoutSeconds };
}

function readLocalServer(config: Fields, folder: string): McpServerOptions {
  const command = config.requiredText("command");
  if (/^[\w.-]+$/.test(command) && !config.child("env").has("PATH") && !isInstalled(command)) {
    config.warn("command", `This MCP server needs the program ${command}, which is not on the PATH.`);
  }
  return {
    command,
    args: config.texts("args"),
    cwd: resolve(folder, config.text("cwd") ?? "."),
    env: config.textMap("env"),
    inheritEnv: config.flag("inherit_env", true),
    startupTimeoutSeconds: config.number("startup_timeout", { above: 0 }) ?? 10,
  };
}

function toolName(tool: Fields): string {
  const name = tool.requiredText("name");
  if (name !== "get_webpage_content") return name;
  tool.warn("name", `ChatDev has no tool "${name}". It is read as "read_webpage_content".`);
  return "read_webpage_content";
}

function readMemoryUse(use: Fields, stores: readonly string[]): MemoryUse {
  const name = use.requiredText("name");
  if (name && !stores.includes(name)) {
    use.error("name", `No memory is named "${name}".${didYouMean(name, stores) || ' Declare it under "memory".'}`);
  }
  const stages = use.texts("retrieve_stage");
  for (const stage of stages.filter((written) => !STAGES.includes(written))) {
    use.error("retrieve_stage", `Unknown stage "${stage}". Use any of: ${STAGES.join(", ")}.`);
  }
  return {
    store: stores.indexOf(name),
    stages,
    topK: use.number("top_k", { whole: true, least: 1 }) ?? 3,
    threshold: use.number("similarity_threshold") ?? -1,
    read: use.flag("read", true),
    write: use.flag("write", true),
  };
}
