import { type Duration, parseDuration } from "../../base/duration.js";
import { HandraiseError } from "../../base/errors.js";
import { isRecord, refuseUnknownKeys } from "../../base/options.js";
import { parseWebAddress } from "../../base/web-address.js";
import { checkOptions } from "../../questions/check-options.js";
import { ASK_KEYS, type AskOptions } from "../../questions/options/schema.js";

/** An MCP server behind the gateway. Give `command` or `url`. */
export interface UpstreamOptions {
  command?: string;
  args?: readonly string[];
  cwd?: string;
  /** Besides these, the program gets only PATH, HOME and the like. */
  env?: Record<string, string>;
  url?: string;
  headers?: Record<string, string>;
  /** Lets rules go by the server's own word on which tools only read, as `metadata.readOnly`. */
  trusted?: boolean;
  /** The longest that one call is held. Default 50 s, since clients commonly give up after 60. */
  maxWait?: Duration;
  /** An approval lapses unless it is used within this time. Default 10 minutes. */
  useWithin?: Duration;
  /** Who is asked, and how, where no rule says. The deadline is a day by default. */
  ask?: Omit<AskOptions, "kind">;
}

export interface GatewaySettings extends UpstreamOptions {
  name: string;
  maxWait: number;
  useWithin: number;
}

const CODE = "invalid_config";
const KEYS = ["command", "args", "cwd", "env", "url", "headers", "trusted", "maxWait", "useWithin", "ask"];

export function checkUpstream(name: string, options: UpstreamOptions): GatewaySettings {
  if (!/^\w[\w.-]{0,63}$/.test(name)) {
    const shown = JSON.stringify(name.slice(0, 80));
    throw new HandraiseError(
      CODE,
      `${shown} cannot name an MCP server. Use up to 64 letters, digits, ".", "_" and "-".`,
    );
  }
  const what = `The MCP server "${name}"`;
  refuseUnknownKeys(options, KEYS, what, CODE);
  const { command, url, headers = {}, ask = {}, maxWait = "50s", useWithin = "10m" } = options;
  if (!command === !url) throw new HandraiseError(CODE, `${what} needs either a command or a url.`);
  // Neither an address nor a header is repeated in an error, since either may hold a key.
  const address = url === undefined ? undefined : parseWebAddress(url);
  if (url !== undefined && (!address || address.username || address.password)) {
    throw new HandraiseError(CODE, `${what} needs an http:// or https:// address, with any login in a header.`);
  }
  const isHeader = ([key, value]: [string, string]): boolean => /^[\w-]+$/.test(key) && /^[ -~]*$/.test(value);
  if (!isRecord(headers) || !Object.entries(headers).every(isHeader)) {
    throw new HandraiseError(CODE, `${what} has a header that is not one line of plain text, as in "Name: value".`);
  }
  const askKeys = ASK_KEYS.filter((key) => key !== "kind");
  refuseUnknownKeys(ask, askKeys, `${what}: ask`, CODE);
  checkOptions({ ...ask, message: "" });
  const within = parseDuration(useWithin, "useWithin", CODE);
  if (within < 1000) throw new HandraiseError(CODE, `${what} must leave at least a second to use an approval.`);
  return { ...options, name, maxWait: parseDuration(maxWait, "maxWait", CODE), useWithin: within };
}
