import { type Check, TEXT, TEXT_LIST, TEXT_TABLE, TIMEOUT_SECONDS } from "../base/checks.js";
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

const CHECKS: Record<Exclude<keyof McpServerOptions, "approval">, Check> = {
  command: TEXT,
  args: TEXT_LIST,
  cwd: TEXT,
  env: TEXT_TABLE,
  inheritEnv: ["true or false", (value) => typeof value === "boolean"],
  url: TEXT,
  headers: TEXT_TABLE,
  startupTimeoutSeconds: TIMEOUT_SECONDS,
  timeoutSeconds: TIMEOUT_SECONDS,
  prefix: TEXT,
  only: TEXT_LIST,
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
