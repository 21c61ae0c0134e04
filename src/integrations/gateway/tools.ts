import { validatorFor } from "../../base/schemas.js";
import { LINE_ARGUMENTS } from "../../questions/call-shapes.js";
import {
  type Fields,
  fieldsOf,
  type Handler,
  type Message,
  requestLike,
  resultOf,
  unattended,
  without,
} from "./protocol.js";

const MOST_PAGES = 100;

/**
 * A tool's definition, read afresh since a server may change one without notice. It is empty for a tool that is not
 * listed, which the server may run all the same.
 */
export async function findTool(upstream: Handler, like: Message, name: string, signal: AbortSignal): Promise<Fields> {
  let cursor: unknown;
  for (let page = 0; page < MOST_PAGES; page++) {
    const request = requestLike(like, "tools/list", cursor === undefined ? {} : { cursor });
    const { tools, nextCursor } = resultOf(await upstream(request, unattended(signal)));
    const found = Array.isArray(tools) && tools.map(fieldsOf).find((tool) => tool.name === name);
    if (found) return found;
    if (nextCursor == null) break;
    cursor = nextCursor;
  }
  return {};
}

/** Whether a call has a shell line that its tool does not take, which a rule on commands would go by. */
export function hasStrayCommand({ inputSchema }: Fields, args: Fields): boolean {
  const { properties } = fieldsOf(inputSchema);
  if (properties === undefined) return false;
  const holdsLine = (value: unknown): boolean => LINE_ARGUMENTS.some((name) => name in fieldsOf(value));
  const stray = without(args, ...Object.keys(fieldsOf(properties)));
  return holdsLine(stray) || holdsLine(stray.action);
}

/** No edit is offered that could not be checked. */
export async function editSchemaOf({ inputSchema }: Fields): Promise<Fields | false> {
  if (inputSchema === undefined) return false;
  const schema = { ...fieldsOf(inputSchema), type: "object" };
  return validatorFor(schema).then(
    () => schema,
    () => false,
  );
}

/** The arguments that a schema marks with `x-mcp-header`, which a server over HTTP compares with the body. */
export function headersFor(schema: unknown, value: unknown): Record<string, string> {
  const { properties, "x-mcp-header": name } = fieldsOf(schema);
  if (typeof name === "string" && value != null && typeof value !== "object") {
    const text = String(value);
    const isPlain = /^[!-~]([ -~]*[!-~])?$/.test(text) && !text.startsWith("=?base64?");
    return { [`mcp-param-${name}`]: isPlain ? text : `=?base64?${Buffer.from(text).toString("base64")}?=` };
  }
  const inner = Object.entries(fieldsOf(properties)).map(([key, part]) => headersFor(part, fieldsOf(value)[key]));
  return Object.assign({}, ...inner);
}
