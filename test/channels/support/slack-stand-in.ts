import { createHmac, randomUUID } from "node:crypto";
import { onTestFinished } from "vitest";
import { WebSocketServer } from "ws";
import { listen } from "./http.js";
import { blockProblems, type Loose, textsIn, viewProblems } from "./slack-limits.js";

const BOT_TOKEN = "xoxb-test-token";
const APP_TOKEN = "xapp-test-token";
const SIGNING_SECRET = "test-signing-secret";
const LARGEST_MESSAGE = 13_000;

export function signed(body: string, type: string, { secret = SIGNING_SECRET, age = 0 } = {}) {
  const timestamp = String(Math.floor(Date.now() / 1000) - age);
  const signature = `v0=${createHmac("sha256", secret).update(`v0:${timestamp}:${body}`).digest("hex")}`;
  const headers = { "content-type": type, "x-slack-request-timestamp": timestamp, "x-slack-signature": signature };
  return { method: "POST", body, headers };
}

/** Enough of Slack for its real SDKs to talk to: the Web API with its limits and errors, Socket Mode, and signed requests. */
export async function slackStandIn(transport: "socket" | "http") {
  const messages: Loose[] = [];
  const ephemeral: Loose[] = [];
  const views: Loose[] = [];
  const calls: string[] = [];
  const acks = new Map<string, (payload: Loose) => void>();
  const triggers = new Set<string>();
  const state = {
    /** Where signed requests go. */
    requestUrl: "",
    members: {} as Record<string, Loose>,
    scopes: "chat:write,im:write,im:history",
    isInChannel: true,
    fault: undefined as ((method: string) => Response | undefined) | undefined,
  };
  let count = 0;
  const nextTs = () => `1700000000.${String(++count).padStart(6, "0")}`;
  const refusal = ({ blocks, channel, text }: Loose) => {
    if (!/^(CTEAM|D.+)$/.test(channel)) return { error: "channel_not_found" };
    if (!text) return { error: "no_text" };
    if (blocks && blockProblems(blocks, 50).length > 0) return { error: "invalid_blocks" };
    return JSON.stringify(blocks ?? []).length > LARGEST_MESSAGE ? { error: "msg_blocks_too_long" } : undefined;
  };
  const methods: Record<string, (args: Loose) => Loose> = {
    "auth.test": () => ({ user: "handraise", team: "Test", team_id: "THOME" }),
    "apps.connections.open": () => ({ url: url.replace("http", "ws") }),
    "conversations.open": ({ users }) => ({ channel: { id: `D${users}` } }),
    "conversations.info": () => ({ channel: { name: "team", is_member: state.isInChannel } }),
    "users.info": ({ user }) => ({ user: { id: user, team_id: "THOME", profile: {}, ...state.members[user] } }),
    "users.lookupByEmail": ({ email }) => {
      const id = Object.keys(state.members).find((user) => state.members[user].profile.email === email);
      return id ? { user: { id } } : { error: "users_not_found" };
    },
    "chat.postMessage": (args) => refusal(args) ?? messages[messages.push({ ...args, ts: nextTs() }) - 1],
    "chat.postEphemeral": (args) => refusal(args) ?? { count: ephemeral.push(args) },
    "chat.update": (args) => {
      const message = messages.find(({ ts, channel }) => ts === args.ts && channel === args.channel);
      return refusal(args) ?? (message ? Object.assign(message, args) : { error: "message_not_found" });
    },
    "views.open": ({ trigger_id, view }) => {
      if (!triggers.delete(trigger_id)) return { error: "expired_trigger_id" };
      return viewProblems(view).length > 0
        ? { error: "invalid_arguments" }
        : { count: views.push({ ...view, id: `V${++count}` }) };
    },
  };
  const { url, server } = await listen(async (request) => {
    const method = new URL(request.url).pathname.slice(1);
    const fields = [...new URLSearchParams(await request.text())];
    const args = Object.fromEntries(
      fields.map(([key, value]) => [key, /^(blocks|view)$/.test(key) ? JSON.parse(value) : value]),
    );
    calls.push(method);
    const isAuthorised =
      request.headers.get("authorization") === `Bearer ${method.startsWith("apps.") ? APP_TOKEN : BOT_TOKEN}`;
    const fault = state.fault?.(method);
    if (fault) return fault;
    const result = isAuthorised ? (methods[method]?.(args) ?? { error: "unknown_method" }) : { error: "invalid_auth" };
    return Response.json({ ...result, ok: !result.error }, { headers: { "x-oauth-scopes": state.scopes } });
  });
  const sockets = new WebSocketServer({ server }).on("connection", (socket) => {
    socket.on("message", (data) => {
      const { envelope_id, payload } = JSON.parse(String(data));
      acks.get(envelope_id)?.(payload);
    });
    socket.send(JSON.stringify({ type: "hello" }));
  });
  const dropSockets = () => {
    for (const socket of sockets.clients) socket.terminate();
  };
  onTestFinished(dropSockets);

  /** Resolves with the acknowledgement. */
  async function send(payload: Loose): Promise<Loose> {
    const isEvent = payload.type === "event_callback";
    if (transport === "socket") {
      const envelope = { envelope_id: randomUUID(), type: isEvent ? "events_api" : "interactive", payload };
      [...sockets.clients].at(-1)?.send(JSON.stringify(envelope));
      return new Promise((resolve) => acks.set(envelope.envelope_id, resolve));
    }
    const json = JSON.stringify(payload);
    const request = isEvent
      ? signed(json, "application/json")
      : signed(`payload=${encodeURIComponent(json)}`, "application/x-www-form-urlencoded");
    const response = await fetch(state.requestUrl, request);
    if (!response.ok) throw new Error(`Slack's request was refused with ${response.status}`);
    return JSON.parse((await response.text()) || "{}");
  }

  const credential = transport === "socket" ? { appToken: APP_TOKEN } : { signingSecret: SIGNING_SECRET };
  return Object.assign(state, {
    settings: { type: "slack" as const, botToken: BOT_TOKEN, channel: "CTEAM", apiUrl: `${url}/`, ...credential },
    messages,
    ephemeral,
    views,
    calls,
    sockets,
    dropSockets,
    send,
    /** The payload of a click on the button with this label. */
    click(user: string, message: Loose, label: string) {
      const { action_id, value } = buttonsOf(message).find(({ text }) => text.text === label);
      const trigger_id = randomUUID();
      triggers.add(trigger_id);
      const actions = [{ action_id, value, action_ts: nextTs() }];
      return { type: "block_actions", user: { id: user }, channel: { id: message.channel }, trigger_id, actions };
    },
    /** The payload of the latest dialog, filled in by label. A list picks options by their text. */
    submission(user: string, entries: Record<string, string | string[]>) {
      const view = views.at(-1);
      const values = view.blocks
        .filter((block: Loose) => block.type === "input")
        .map(({ block_id, label, element }: Loose) => {
          const entry = entries[label.text];
          const picked = element.options?.filter(({ text }: Loose) => [entry].flat().includes(text.text));
          const byType: Loose = {
            plain_text_input: { value: entry ?? element.initial_value ?? null },
            static_select: { selected_option: picked?.[0] ?? element.initial_option ?? null },
            multi_static_select: { selected_options: picked },
          };
          return [block_id, { [element.action_id]: byType[element.type] }];
        });
      return {
        type: "view_submission",
        user: { id: user },
        view: { ...view, state: { values: Object.fromEntries(values) } },
      };
    },
    reply(user: string, { channel, ts }: Loose, text: string, extra: object = {}) {
      const channel_type = channel.startsWith("D") ? "im" : "channel";
      const event = { type: "message", user, channel, channel_type, thread_ts: ts, ts: nextTs(), text, ...extra };
      return { type: "event_callback", event_id: `Ev${count}`, event };
    },
  });
}

export function buttonsOf(message: Loose): Loose[] {
  return (message.blocks ?? []).flatMap((block: Loose) =>
    block.type === "actions" ? block.elements : (block.accessory ?? []),
  );
}

export function shownIn(message: Loose) {
  return textsIn(message).join("\n");
}
