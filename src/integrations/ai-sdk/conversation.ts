import type { ModelMessage, ToolApprovalRequest, ToolCallPart, ToolResultPart } from "ai";
import { HandraiseError } from "../../base/errors.js";
import { toPlainJson } from "../../base/values.js";
import type { PastCall } from "../tool-questions.js";

type Part = Exclude<ModelMessage["content"], string>[number];

/** A call of the model's last turn that has no result yet. */
export interface PendingCall {
  part: ToolCallPart;
  request: ToolApprovalRequest | undefined;
}

function partsIn<Type extends Part["type"]>(
  messages: readonly ModelMessage[],
  type: Type,
): Array<Extract<Part, { type: Type }>> {
  const parts = messages.flatMap(({ content }): Part[] => (typeof content === "string" ? [] : content));
  return parts.filter((part): part is Extract<Part, { type: Type }> => part.type === type);
}

/** The model's messages since the user last spoke, each with the tool messages that follow it. */
function roundsIn(messages: readonly ModelMessage[]): ModelMessage[][] {
  const rounds: ModelMessage[][] = [];
  for (const message of messages.slice(messages.findLastIndex(({ role }) => role === "user") + 1)) {
    if (message.role === "assistant") rounds.push([message]);
    else rounds.at(-1)?.push(message);
  }
  return rounds;
}

export function pendingCalls(messages: readonly ModelMessage[]): PendingCall[] {
  const round = roundsIn(messages).at(-1) ?? [];
  const finished = new Set(partsIn(round, "tool-result").map(({ toolCallId }) => toolCallId));
  // In version 7 the program's own `toolApproval` may answer a request, and nobody is to be asked about that one.
  const requests = partsIn(round, "tool-approval-request").filter(
    (part) => !("isAutomatic" in part && part.isAutomatic),
  );
  // The SDK would apply a decision to whichever of them comes last.
  if (new Set(requests.map(({ approvalId }) => approvalId)).size < requests.length) {
    const message = "Two approval requests have one id, so nothing has run. Pass the messages as the SDK gave them.";
    throw new HandraiseError("invalid_input", message);
  }
  return partsIn(round, "tool-call")
    .filter(({ toolCallId }) => !finished.has(toolCallId))
    .map((part) => ({ part, request: requests.find(({ toolCallId }) => toolCallId === part.toolCallId) }));
}

/**
 * Providers want a call's result straight after the call, and the SDK runs only what the last message approves. So what
 * the user wrote while the model's last turn was waiting goes before that turn.
 */
export function withLastTurnAtEnd(messages: readonly ModelMessage[]): ModelMessage[] {
  const start = messages.findLastIndex(({ role }) => role === "assistant");
  if (start < 0) return [...messages];
  const isOfTurn = ({ role }: ModelMessage): boolean => role === "assistant" || role === "tool";
  const rest = messages.slice(start);
  return [...messages.slice(0, start), ...rest.filter((message) => !isOfTurn(message)), ...rest.filter(isOfTurn)];
}

export function pastCalls(messages: readonly ModelMessage[]): PastCall[][] {
  return roundsIn(messages).map((round) => {
    const results = partsIn(round, "tool-result");
    return partsIn(round, "tool-call").flatMap(({ toolCallId, toolName: name, input, providerOptions }) => {
      const result = results.find((found) => found.toolCallId === toolCallId);
      if (!result) return [];
      const told = result.output.type === "execution-denied" ? (result.output.reason ?? "") : "";
      const proposed = providerOptions?.handraise?.proposed;
      return [{ name, told, ...(proposed ? { args: proposed, edited: input } : { args: toPlainJson(input) }) }];
    });
  });
}

/** What the model proposed, even where a person's edit has since taken its place. */
export function proposedBy({ input, providerOptions }: ToolCallPart): unknown {
  return providerOptions?.handraise?.proposed ?? input;
}

/**
 * The SDK runs whatever the last message approves, and that message may have come from a browser. Only the responses
 * that a provider must be sent again, for calls that it has finished, are kept.
 */
export function withoutResponses(messages: readonly ModelMessage[], pending: readonly PendingCall[]): ModelMessage[] {
  const start = messages.findLastIndex(({ role }) => role !== "tool") + 1;
  const undecided = new Set(pending.map(({ request }) => request?.approvalId));
  const idsOf = (parts: ReadonlyArray<{ toolCallId: string }>): Set<string> =>
    new Set(parts.map(({ toolCallId }) => toolCallId));
  const local = idsOf(partsIn(messages, "tool-call").filter((part) => !part.providerExecuted));
  const finished = idsOf(partsIn(messages, "tool-result"));
  for (const { approvalId, toolCallId } of partsIn(messages, "tool-approval-request")) {
    if (local.has(toolCallId) || !finished.has(toolCallId)) undecided.add(approvalId);
  }
  return messages.flatMap((message, index): ModelMessage[] => {
    if (index < start || message.role !== "tool") return [message];
    const content = message.content.filter(
      (part) => part.type !== "tool-approval-response" || !undecided.has(part.approvalId),
    );
    return content.length > 0 ? [{ ...message, content }] : [];
  });
}

/** The SDK runs the input that it finds in the messages, so that is where an edit goes. */
export function withInput(messages: readonly ModelMessage[], call: PendingCall, input: unknown): ModelMessage[] {
  const { part, request } = call;
  const providerOptions = { ...part.providerOptions, handraise: { proposed: toPlainJson(proposedBy(part)) } };
  const { inputSchemaInput: _, ...plainRequest } = request as ToolApprovalRequest;
  return messages.map((message) => {
    if (message.role !== "assistant" || typeof message.content === "string") return message;
    const content = message.content.map((found) =>
      found === part ? { ...part, input, providerOptions } : found === request ? plainRequest : found,
    );
    return { ...message, content };
  });
}

export function withNote(note: string, output: ToolResultPart["output"]): ToolResultPart["output"] {
  if (output.type === "content") return { ...output, value: [{ type: "text", text: note }, ...output.value] };
  if (output.type === "text") return { ...output, value: `${note}\n\n${output.value}` };
  if (output.type === "json") return { type: "text", value: `${note}\n\n${JSON.stringify(output.value)}` };
  return output;
}
