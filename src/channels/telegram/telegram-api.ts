import { isHandraiseError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { deliveryError } from "../../delivery/delivery-error.js";
import { callService, withoutEndSlash } from "../shared/call-service.js";

export interface User {
  id: number;
  is_bot?: boolean;
  username?: string;
}

export interface Message {
  message_id: number;
  chat: { id: number; type?: string };
  from?: User;
  text?: string;
  caption?: string;
  sticker?: { emoji?: string };
  reply_to_message?: { message_id: number };
  /** Set where the words are not the sender's own. */
  forward_origin?: object;
  via_bot?: User;
  /** Set where an admin writes anonymously, as the group. */
  sender_chat?: object;
}

export interface Press {
  id: string;
  from: User;
  message?: Message;
  data?: string;
}

export interface Update {
  update_id: number;
  message?: Message;
  edited_message?: Message;
  callback_query?: Press;
}

interface Envelope<Result> {
  ok: boolean;
  result: Result;
  description: string;
  parameters: { retry_after?: number; migrate_to_chat_id?: number };
}

/** The Bot API. Its errors tell the outbox whether and when to try again. */
export class TelegramApi {
  /** Tells bots apart. Each numbers its messages from 1, and a new token for the same bot keeps the part before the colon. */
  readonly bot: string;
  readonly #base: string;

  constructor(token: string, apiUrl = "https://api.telegram.org") {
    this.bot = sha256(token.split(":")[0] ?? "").slice(0, 8);
    this.#base = `${withoutEndSlash(apiUrl)}/bot${token}`;
  }

  async call<Result>(
    method: string,
    parameters: object = {},
    waiting: { timeoutMs?: number; signal?: AbortSignal } = {},
  ): Promise<Result> {
    const url = `${this.#base}/${method}`;
    const { status, body } = await callService<Envelope<Result>>("Telegram", url, { body: parameters, ...waiting });
    if (body.ok) return body.result as Result;
    const { retry_after: seconds, migrate_to_chat_id: newId } = body.parameters ?? {};
    const said = `Telegram said ${status}${body.description ? `: ${body.description}` : ""}.`;
    if (status === 429) throw deliveryError(said, { retryAfterMs: (seconds ?? 1) * 1000 });
    if (status === 401 || status === 404) throw deliveryError(`${said} Check botToken and apiUrl.`);
    if (status === 409)
      throw deliveryError(`${said} Only one process may poll a bot, and none while it has a webhook.`);
    if (newId) throw deliveryError(`${said} Set chat to ${newId}.`, { retry: false });
    if (status === 403 || said.includes("chat not found"))
      throw deliveryError(`${said} A bot can write only to those who have started it.`, { unreachable: true });
    throw deliveryError(said, { retry: status !== 400 });
  }
}

export function telegramSaid(error: unknown, words: RegExp): boolean {
  return isHandraiseError(error, "delivery_failed") && words.test(error.message);
}
