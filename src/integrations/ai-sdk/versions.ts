import { createRequire } from "node:module";
import { isAbsolute, join } from "node:path";
import type { ModelMessage } from "ai";
import { HandraiseError } from "../../base/errors.js";

const KNOWN_MAJORS = ["6", "7"];

/** What `generateText` and `streamText` give, in either major. */
export interface Generated<Message = ModelMessage> {
  response: { messages: Message[] } | PromiseLike<{ messages: Message[] }>;
}

/**
 * Version 5 would run a tool without asking, and a later one may keep its messages elsewhere. The program's `ai` need
 * not be ours, so it is looked for from the program's own file, or from its folder where a launcher started it.
 */
export function refuseUnknownMajor(): void {
  const [, script = ""] = process.argv;
  const isOwnScript = isAbsolute(script) && !script.includes("node_modules");
  let version: string;
  try {
    ({ version } = createRequire(isOwnScript ? script : join(process.cwd(), "package.json"))("ai/package.json"));
  } catch {
    // A bundled program has no package to look at.
    return;
  }
  if (KNOWN_MAJORS.includes(version.split(".")[0] ?? "")) return;
  throw new HandraiseError(
    "unsupported",
    `This program has ai ${version}, and the adapter works with ai ${KNOWN_MAJORS.join(" and ")}. Nothing has run. Install one of those.`,
  );
}

/** All that a generation added. In version 7, `response.messages` has only the last step's. */
export async function messagesAddedBy(result: Generated & { responseMessages?: unknown }): Promise<ModelMessage[]> {
  const messages = (await result?.responseMessages) ?? (await result?.response)?.messages;
  if (Array.isArray(messages)) return messages;
  const message = `generate gave no messages. Return the result of generateText or streamText, from ai ${KNOWN_MAJORS.join(" or ")}.`;
  throw new HandraiseError("unsupported", message);
}
