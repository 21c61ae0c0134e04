import { HandraiseError, messageOf } from "../../base/errors.js";
import { lossIn } from "../../base/exact-json.js";
import { checkCount, MOST } from "../../base/fixed-limits.js";
import { formatBytes, type Limits, tooLarge } from "../../base/limits.js";
import { asStage } from "../../base/long-turns.js";

/** `text` has room for a reply, `content` for a question or an edit, and `files` for attachments as well. */
export type BodySize = "text" | "content" | "files";

const SLACK = 64 * 1024;
/** A bulk answer wraps its values in this many levels. */
const ENVELOPE_DEPTH = 3;
/** Parsed, a short value takes far more memory than its text, so each counts as this many bytes of the content limit. */
const WEIGHT = { value: 4, objectOrList: 12 };

/** JSON escapes can make text three times as long, and base64 makes bytes a third longer. */
export function mostBytes(size: BodySize, { reply, content, attachment }: Limits): number {
  const text = SLACK + 3 * reply;
  if (size === "text") return text;
  return text + 3 * content + (size === "files" ? Math.ceil((attachment * 4) / 3) : 0);
}

/**
 * Stops reading at the limit, and reads nothing of a body that says it is over it. It reads on past `MOST.smallBytes` only
 * once `makeRoom` has resolved.
 */
export async function readBytes(
  request: Request,
  size: BodySize,
  limits: Limits,
  makeRoom: (bytes: number) => Promise<void>,
): Promise<Buffer> {
  const most = mostBytes(size, limits);
  const refusal = (): HandraiseError => {
    const names = { text: ["reply"], content: ["content"], files: ["content", "attachment"] } as const;
    const parts = names[size].map((name) => `the ${name} limit is ${formatBytes(limits[name])}`).join(" and ");
    const message = `The request is over ${formatBytes(most)}, since ${parts}. Make it smaller, or raise the limit.`;
    return new HandraiseError("too_large", message, { details: { limit: names[size][0] } });
  };
  const declared = Number(request.headers.get("content-length"));
  if (declared > most) throw refusal();
  if (request.bodyUsed) {
    throw new HandraiseError("invalid_config", "The body was already read. Mount Handraise before any body parser.");
  }
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of request.body?.values({ preventCancel: true }) ?? []) {
    length += chunk.length;
    if (length > most) throw refusal();
    if (length > MOST.smallBytes && length - chunk.length <= MOST.smallBytes) await makeRoom(declared || most);
    chunks.push(chunk);
  }
  return asStage(() => Buffer.concat(chunks));
}

/** An empty body is an empty object. */
export async function parseJson(bytes: Uint8Array, limits: Limits): Promise<unknown> {
  const text = await asStage(() => decode(bytes));
  if (text.trim() === "") return {};
  let weight = 0;
  const onValue = (depth: number, fields: number): void => {
    checkCount(fields, "An object in the body", MOST.fieldsOfObject);
    weight += depth === 0 ? WEIGHT.value : WEIGHT.objectOrList;
    if (weight > SLACK + limits.content) throw tooLarge("The number of values in the body", "content", limits);
    if (depth > limits.nesting + ENVELOPE_DEPTH) throw tooLarge("The body", "nesting", limits);
  };
  const loss = await asStage(() => lossIn(text, onValue));
  if (loss) throw new HandraiseError("invalid_input", loss);
  try {
    return await asStage(() => JSON.parse(text));
  } catch (error) {
    throw new HandraiseError("invalid_input", `The body is not JSON: ${messageOf(error)}.`);
  }
}

function decode(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new HandraiseError("invalid_input", "The body is not UTF-8. Send JSON, encoded as UTF-8.");
  }
}
