import { z } from "zod";
import { parseJson } from "../../../base/parse-json.js";
import { callService, endpoint } from "../../../tools/service.js";
import type { Mem0Settings, MemoryUse } from "../workflow/model.js";
import type { NodeContext } from "./node-context.js";

const memories = z.array(z.object({ memory: z.string() }));
const searchReply = z.union([
  memories,
  z.object({ results: memories }).transform(({ results }) => results),
  z.object({ memories }).transform((reply) => reply.memories),
]);

/** The best first. */
export async function searchMem0(settings: Mem0Settings, use: MemoryUse, context: NodeContext): Promise<string[]> {
  const query = inputText(context);
  if (query === "") return [];
  // Mem0 keeps a user's memories apart from an agent's, so a search for both needs an OR.
  const scopes = Object.entries(scopeOf(settings, context)).map(([key, value]) => ({ [key]: value }));
  const filters = scopes.length > 1 ? { OR: scopes } : scopes[0];
  const threshold = use.threshold >= 0 ? use.threshold : undefined;
  const body = await post(settings, "search", { query, filters, top_k: use.topK, threshold }, context);
  const found = searchReply.safeParse(parseJson(body));
  if (!found.success) throw new Error("Mem0's answer is not a list of memories.");
  return found.data.slice(0, use.topK).map(({ memory }) => memory);
}

/** Only what the agent was told: Mem0 would take the agent's own words for facts about the user. */
export async function addToMem0(settings: Mem0Settings, context: NodeContext): Promise<void> {
  const content = inputText(context);
  if (content === "") return;
  await post(
    settings,
    "add",
    { messages: [{ role: "user", content }], infer: true, ...scopeOf(settings, context) },
    context,
  );
}

function inputText({ task }: NodeContext): string {
  return task.inputs
    .flatMap(({ role, text }) => (role === "user" ? [text] : []))
    .join("\n\n")
    .trim();
}

function scopeOf({ userId, agentId }: Mem0Settings, { node, step }: NodeContext): Record<string, string> {
  const own = (id: string): string => (step.tenant ? `${encodeURIComponent(step.tenant)}/${id}` : id);
  if (userId === undefined) return { agent_id: own(agentId ?? node.id) };
  return agentId === undefined ? { user_id: own(userId) } : { user_id: own(userId), agent_id: own(agentId) };
}

function post(settings: Mem0Settings, action: string, body: object, { workflow, step }: NodeContext): Promise<string> {
  return callService({
    service: "Mem0",
    keyName: 'the memory\'s "api_key"',
    url: endpoint(workflow.environment.get("MEM0_BASE_URL") || "https://api.mem0.ai", `v3/memories/${action}/`),
    headers: { authorization: `Token ${settings.apiKey}` },
    json: { ...body, org_id: settings.orgId, project_id: settings.projectId },
    signal: step.signal,
  });
}
