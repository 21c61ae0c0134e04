import type { LogLevel, Logger as SlackLogger, WebAPICallError, WebClient, WebClientOptions } from "@slack/web-api";
import { isHandraiseError } from "../../base/errors.js";
import { deliveryError } from "../../delivery/delivery-error.js";
import { networkReason } from "../shared/http.js";

const TIMEOUT_MS = 15_000;
const CHECK_TOKEN = "Check the token in the channel's settings.";
/** Errors that trying again will not cure, and what will. */
const LASTING_ERRORS: Record<string, string> = {
  account_inactive: CHECK_TOKEN,
  channel_not_found: "Use the channel's id, and invite the app to it.",
  invalid_arguments: "",
  invalid_auth: CHECK_TOKEN,
  invalid_blocks: "",
  is_archived: "Choose a channel that is not archived.",
  message_not_found: "The message was deleted.",
  missing_scope: "Add the scopes in the app manifest, and install the app again.",
  msg_blocks_too_long: "",
  msg_too_long: "",
  not_authed: CHECK_TOKEN,
  not_in_channel: "Invite the app to the channel.",
  restricted_action: "The workspace does not let the app post there.",
  token_revoked: CHECK_TOKEN,
  user_disabled: "The person's Slack account is deactivated.",
  user_not_found: "Check the person's slack contact.",
  users_not_found: "",
};

const ignore = (): void => {};
/** The SDK would write to the console. Its errors are thrown as well, and reported from there. */
export const silentLogger: SlackLogger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  setLevel: ignore,
  setName: ignore,
  getLevel: (): LogLevel => "error" as LogLevel,
};

/** The outbox does the retrying, durably, so the SDK does none. */
export function clientOptions(apiUrl: string | undefined): WebClientOptions {
  return { slackApiUrl: apiUrl, retryConfig: { retries: 0 }, rejectRateLimitedCalls: true, timeout: TIMEOUT_MS };
}

/** The Web API, with errors that the outbox can act on. */
export class SlackApi {
  readonly #token: string;
  #client: WebClient | undefined;

  constructor(
    token: string,
    private readonly apiUrl: string | undefined,
  ) {
    this.#token = token;
  }

  async call<Result>(request: (client: WebClient) => Promise<Result>): Promise<Result> {
    const { WebClient } = await import("@slack/web-api");
    this.#client ??= new WebClient(this.#token, { ...clientOptions(this.apiUrl), logger: silentLogger });
    try {
      return await request(this.#client);
    } catch (error) {
      throw explain(error as WebAPICallError);
    }
  }
}

export function explain(error: WebAPICallError): Error {
  if ("retryAfter" in error)
    return deliveryError("Slack is limiting the rate of messages.", { retryAfterMs: error.retryAfter * 1000 });
  if ("statusCode" in error) return deliveryError(`Slack responded with status ${error.statusCode}.`);
  if ("original" in error) return deliveryError(`Slack could not be reached: ${networkReason(error.original)}.`);
  if (!("data" in error)) return error;
  const code = error.data.error;
  const advice = Object.hasOwn(LASTING_ERRORS, code) ? LASTING_ERRORS[code] : undefined;
  return deliveryError(`Slack said ${code}. ${advice ?? ""}`.trim(), { retry: advice === undefined });
}

export function slackSaid(error: unknown, code: string): boolean {
  return isHandraiseError(error) && error.message.startsWith(`Slack said ${code}.`);
}
