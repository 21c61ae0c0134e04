import { HandraiseError } from "./errors.js";

const MB = 1024 * 1024;

/** The limits that no setting changes. Those that one does are in `limits.ts`, and docs/reference/limits.md lists both. */
export const MOST = {
  /** Characters of a name, key, kind or tag. */
  name: 512,
  /** Items of a list of options, such as `tags`, `outcomes` or the names in `to`. */
  items: 1000,
  /** Fields and items of one request, apart from what is inside its content, form data and the like. */
  fields: 100_000,
  /** Fields of any one object in a request. JavaScript handles a wider one many times more slowly than a list. */
  fieldsOfObject: 100_000,
  /** Objects and lists in a schema, such as a form. Each field has one, which is compiled to code. */
  partsOfSchema: 5000,
  attachments: 50,
  /** Questions in one bulk answer or withdrawal. */
  bulk: 500,
  /** Stored bytes of those questions together, since the response repeats them all. */
  bulkBytes: 32 * MB,
  /** Messages in one request to the MCP endpoint. The SDK takes no more. */
  mcpBatch: 100,
  /** Pieces of past work in one request. */
  recordedWork: 10_000,
  /** Items on one page of a list. */
  page: 1000,
  /** Bytes of records, past which a page of a list ends. */
  pageBytes: 8 * MB,
  /** Bytes of questions that are loaded or answered in one turn of the event loop, unless a single one is larger. */
  bytesAtOnce: MB,
  /** Bytes of a body or a question that need no turn. Larger ones count against the next three. */
  smallBytes: 128 * 1024,
  /** Bytes of request bodies in a server's hands. Parsed and copied, one of small objects takes 50 times its size. */
  bodyBytes: 5 * MB,
  /** Of those, one caller's. It is less than half, so that a slow upload leaves room for another caller's. */
  bodyBytesOfCaller: 2 * MB,
  /** Bytes of the messages that one channel is sending. */
  channelBytes: 8 * MB,
  /** Unclear answers that a question keeps. The audit log has the words of the older ones. */
  unclearAnswers: 20,
  /** Bytes of one line that is piped to a prompt. */
  line: 16 * MB,
  /** Questions that one step asks. Each time that it goes on, it is replayed past all the earlier ones. */
  questionsOfStep: 5000,
  /** Steps of one run that have begun and not finished. Each commit of the run lists them all. */
  stepsAtOnce: 10_000,
} as const;

export function checkCount(count: number, what: string, most: number = MOST.items): void {
  if (count <= most) return;
  const message = `${what} is over the limit of ${most.toLocaleString("en")} items.`;
  throw new HandraiseError("too_large", message, { details: { limit: "items", most } });
}
