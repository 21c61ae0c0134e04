import { EventEmitter, once } from "node:events";
import { telegram } from "../../../src/channels/index.js";
import type { ReceivedMessage } from "../../../src/testing/index.js";
import { listen } from "./http.js";

const TOKEN = "7001:telegram-secret";
export const GROUP = -1005;
export const telegramUser = (person: string) => ({ p1: 101, p2: 102 })[person] ?? 999;

const refuse = (status: number, description: string, parameters?: object) =>
  Response.json({ ok: false, error_code: status, description, parameters }, { status });

/** What the Bot API documents that it refuses in a message. */
function faultIn({ text = "", parse_mode, entities = [], reply_markup }) {
  const buttons = reply_markup?.inline_keyboard?.flat() ?? [];
  if (text.trim() === "") return "message text is empty";
  if (text.length > 4096) return "message is too long";
  if (!text.isWellFormed()) return "text must be encoded in UTF-8";
  if (parse_mode) return "this stand-in reads no markup";
  if (entities.some(({ offset, length }) => length < 1 || offset + length > text.length))
    return "entity is out of range";
  if (buttons.length > 100) return "reply markup is too long";
  if (buttons.some((one) => !one.text || Buffer.byteLength(one.callback_data) > 64)) return "BUTTON_DATA_INVALID";
}

/** The Bot API on loopback. It keeps an update until an offset confirms it. */
export async function telegramStandIn() {
  const events = new EventEmitter().setMaxListeners(0);
  let ids = 0;
  const methods = {
    getMe: () => ({ id: 7001, is_bot: true, username: "reviews_bot" }),
    getWebhookInfo: () => ({ url: bot.webhook }),
    getChat: ({ chat_id }) => (chat_id === GROUP ? { title: "Reviews" } : refuse(400, "Bad Request: chat not found")),
    sendMessage(body) {
      if (bot.blocked.includes(body.chat_id)) return refuse(403, "Forbidden: bot was blocked by the user");
      if (faultIn(body)) return refuse(400, `Bad Request: ${faultIn(body)}`);
      bot.messages.push({ ...body, message_id: ++ids });
      return { message_id: ids, chat: { id: body.chat_id } };
    },
    editMessageText(body) {
      const found = bot.messages.find((one) => one.message_id === body.message_id && one.chat_id === body.chat_id);
      if (!found) return refuse(400, "Bad Request: message to edit not found");
      if (found.text === body.text) return refuse(400, "Bad Request: message is not modified");
      if (faultIn(body)) return refuse(400, `Bad Request: ${faultIn(body)}`);
      return Object.assign(found, body);
    },
    answerCallbackQuery({ callback_query_id: id, text = "" }) {
      if (text.length > 200) return refuse(400, "Bad Request: MESSAGE_TOO_LONG");
      if (bot.alerts.has(id) || bot.arePressesOld) return refuse(400, "Bad Request: query is too old");
      bot.alerts.set(id, text);
      return true;
    },
    async getUpdates({ offset = 0, timeout = 0 }, signal: AbortSignal) {
      if (bot.webhook) return refuse(409, "Conflict: can't use getUpdates method while webhook is active");
      bot.pending = bot.pending.filter(({ update_id }) => update_id >= offset);
      events.emit("polled");
      if (bot.pending.length === 0 && timeout > 0) await once(events, "update", { signal }).catch(() => {});
      return bot.pending.slice(0, 100);
    },
  };
  const { url } = await listen(async (request) => {
    const [, token, method] = /^\/bot([^/]+)\/(\w+)$/.exec(new URL(request.url).pathname) ?? [];
    if (token !== TOKEN) return refuse(401, "Unauthorized");
    const result = bot.fault?.(method) ?? (await methods[method](await request.json(), request.signal));
    return result instanceof Response ? result : Response.json({ ok: true, result });
  });
  const bot = {
    settings: { type: "telegram", botToken: TOKEN, apiUrl: url } as const,
    messages: [],
    pending: [],
    blocked: [] as number[],
    alerts: new Map<string, string>(),
    webhook: "",
    arePressesOld: false,
    fault: undefined as ((method: string) => Response | undefined) | undefined,
    refuse,
    to: (person: string) => structuredClone(bot.messages.filter(({ chat_id }) => chat_id === telegramUser(person))),
    /** Resolves once the update has been confirmed, to the alert that a press was given. */
    async send(update) {
      const queued = { ...update, update_id: ++ids };
      bot.pending.push(queued);
      events.emit("update");
      while (bot.pending.includes(queued)) await once(events, "polled");
      return bot.alerts.get(update.callback_query?.id);
    },
    press(person: string, message, label: string) {
      const data = buttonsOf(message).find(({ text }) => text.startsWith(label)).callback_data;
      const pressed = { message_id: message.message_id, chat: { id: message.chat_id } };
      return { callback_query: { id: `press${++ids}`, from: { id: telegramUser(person) }, message: pressed, data } };
    },
    write(person: string, text: string | undefined, under?, more = {}) {
      const id = telegramUser(person);
      const chat = { id: under?.chat_id === GROUP ? GROUP : id };
      const reply_to_message = under && { message_id: under.message_id };
      return { message: { message_id: ++ids, from: { id }, chat, text, reply_to_message, ...more } };
    },
  };
  return bot;
}

export const buttonsOf = (message) => message.reply_markup?.inline_keyboard?.flat() ?? [];

export async function telegramDriver() {
  const bot = await telegramStandIn();
  let last: object;
  const send = (update: object) => {
    last = update;
    return bot.send(update);
  };
  const received = (message): ReceivedMessage => ({
    text: [message.text, ...buttonsOf(message).map(({ text }) => text)].join("\n"),
    choose: ({ by, outcome }) => send(bot.press(by, message, outcome)),
    reply: ({ by, text }) => send(bot.write(by, text, message)),
  });
  return {
    settings: bot.settings,
    channel: telegram(bot.settings),
    contacts: (person: string) => ({ telegram: String(telegramUser(person)) }),
    secrets: ["telegram-secret"],
    messages: (person: string) => bot.to(person).map(received),
    setDown(isDown: boolean) {
      bot.fault = isDown ? () => new Response("Bad Gateway", { status: 502 }) : undefined;
    },
    repeat: () => send(last),
  };
}
