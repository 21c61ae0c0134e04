import { isRecord, refuseUnknownKeys } from "../base/options.js";
import { type Approval, approvalOf, invalidAgent } from "./tools.js";

/** Give `command` or `url`. Those, `args`, `env` and `headers` may hold `${VAR}` references. */
export interface McpServerOptions {
  command?: string;
  args?: readonly string[];
  cwd?: string;
  env?: Record<string, string>;
  /** Passes on the whole environment. By default the program gets only PATH, HOME and the like. */
  inheritEnv?: boolean;
  url?: string;
  headers?: Record<string, string>;
  /** Default 30. */
  startupTimeoutSeconds?: number;
  /** For each call. Default 300. */
  timeoutSeconds?: number;
  /** Offers `search` as `PREFIX_search`. */
  prefix?: string;
  /** The tools to offer, by the server's names. Default: all. */
  only?: readonly string[];
  /** For every tool of the server. */
  approval?: Approval;
  /** For single tools, by the server's names. These take precedence. */
  approvals?: Record<string, Approval>;
}

type Check = readonly [expected: string, test: (value: unknown) => boolean];

const TEXT: Check = ["text", (value) => typeof value === "string"];
const LIST: Check = ["a list of text", (value) => Array.isArray(value) && value.every(TEXT[1])];
const TABLE: Check = ["a mapping of names to text", (value) => isRecord(value) && Object.values(value).every(TEXT[1])];
const SECONDS: Check = ["seconds, up to a day", (value) => typeof value === "number" && value > 0 && value <= 86_400];

const CHECKS: Record<Exclude<keyof McpServerOptions, "approval">, Check> = {
  command: TEXT,
  args: LIST,
  cwd: TEXT,
  env: TABLE,
  inheritEnv: ["true or false", (value) => typeof value === "boolean"],
  url: TEXT,
  headers: TABLE,
  startupTimeoutSeconds: SECONDS,
  timeoutSeconds: SECONDS,
  prefix: TEXT,
  only: LIST,
  approvals: ["a mapping of tool names to approvals", isRecord],
};

export function checkMcpOptions(options: McpServerOptions): void {
  refuseUnknownKeys(options, [...Object.keys(CHECKS), "approval"], "An MCP server", "invalid_flow");
  for (const [key, [expected, test]] of Object.entries(CHECKS)) {
    const value = options[key as keyof McpServerOptions];
    if (value !== undefined && !test(value)) throw invalidAgent(`An MCP server's "${key}" must be ${expected}.`);
  }
  if ((options.command === undefined) === (options.url === undefined)) {
    throw invalidAgent('An MCP server needs either a "command" or a "url".');
  }
  for (const approval of [options.approval, ...Object.values(options.approvals ?? {})]) {
    approvalOf(approval, "An MCP server");
  }
}
