import { contentTypeOfCall } from "../questions/call-shapes.js";
import { SECRETS_PATH } from "../questions/find-secrets.js";
import type { Question, QuestionInput } from "../questions/types.js";

/** A tool call of an agent that is not ours. */
export interface GatedCall {
  /** The gateway's or the agent's name. */
  source: string;
  tool: string;
  args: Record<string, unknown>;
  message: string;
  /** What besides the arguments decides what the call does. A grant covers only calls with the same. */
  scope: string;
  metadata: Record<string, unknown>;
}

/** The one form of question that the gateway and the hooks ask. */
export function callQuestion({ source, tool, args, message, scope, metadata }: GatedCall): QuestionInput {
  return {
    kind: `${source}/${tool}`,
    message,
    content: args,
    contentType: contentTypeOfCall(args, tool),
    outcomes: [
      { name: "approved", description: "Run it with these arguments" },
      { name: "rejected", description: "Do not run it" },
    ],
    sensitive: [SECRETS_PATH],
    grants: true,
    modelApprovals: "confirm",
    metadata: { ...metadata, tool, grantScope: scope },
  };
}

export function isApproved({ decision }: Question): boolean {
  return decision?.outcome === "approved";
}
