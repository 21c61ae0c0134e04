import { generateKeyPairSync } from "node:crypto";
import { SignJWT } from "jose";
import { teams } from "../../../src/channels/index.js";
import type { ReceivedMessage } from "../../../src/testing/index.js";
import { listen } from "./http.js";

export const APP = "aaaaaaaa-0000-4000-8000-000000000001";
export const TENANT = "bbbbbbbb-0000-4000-8000-000000000002";
export const CHANNEL = "19:reviews@thread.tacv2";
export const teamsUser = (person: string) => `cccccccc-0000-4000-8000-00000000000${{ p1: 1, p2: 2 }[person] ?? 9}`;

const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
const jwk = publicKey.export({ format: "jwk" });
const KEYS = [
  { ...jwk, kid: "teams", endorsements: ["msteams", "skype"] },
  { ...jwk, kid: "other", endorsements: ["directline"] },
];

const refuse = (status: number, code: string) => Response.json({ error: { code, message: code } }, { status });
export const actionsOf = (card) => card.body.flatMap(({ actions = [] }) => actions);
export const inputsOf = (card) => card.body.filter(({ type }) => type.startsWith("Input."));

/** What a person reads on a card. A `TextBlock` would be read as Markdown, so none is drawn. */
export function shownOn(card): string {
  const lines = card.body.map(({ inlines, actions, label }) =>
    inlines ? inlines.map(({ text }) => text).join("") : (label ?? actions?.map(({ title }) => title).join(" | ")),
  );
  return lines.join("\n").replaceAll("\u00a0", " ");
}

/** Microsoft's sign-in, its signing keys and the Bot Connector, on loopback. */
export async function teamsStandIn() {
  let ids = 1000;
  const { url } = await listen(async (request) => {
    const { method, headers } = request;
    const path = decodeURIComponent(new URL(request.url).pathname);
    const text = await request.text();
    if (path === "/openid") return Response.json({ jwks_uri: `${url}/keys` });
    if (path === "/keys") return Response.json({ keys: KEYS });
    if (path === `/${TENANT}/oauth2/v2.0/token`) {
      const form = Object.fromEntries(new URLSearchParams(text));
      const isRight = form.client_id === APP && form.client_secret === "teams-secret";
      if (
        !isRight ||
        form.scope !== "https://api.botframework.com/.default" ||
        form.grant_type !== "client_credentials"
      )
        return Response.json({ error_description: "AADSTS7000215: Invalid client secret." }, { status: 401 });
      service.token = `access-secret-${++service.signIns}`;
      return Response.json({ access_token: service.token, expires_in: 3599 });
    }
    if (headers.get("authorization") !== `Bearer ${service.token}`) return refuse(401, "BotNotRegistered");
    const fault = service.fault?.();
    if (fault) return fault;
    if (text.length * 2 > 100_000) return refuse(413, "MessageSizeTooBig");
    const body = text && JSON.parse(text);
    const [, conversation, id] = /^\/teams\/v3\/conversations(?:\/([^/]+)\/\w+(?:\/(\d+))?)?$/.exec(path) ?? [];
    if (method === "GET")
      return conversation === CHANNEL ? Response.json({ members: [] }) : refuse(404, "ConversationNotFound");
    if (!conversation) {
      const isInstalled = body.tenantId === TENANT && body.members[0].id !== teamsUser("stranger");
      return isInstalled
        ? Response.json({ id: `a:${body.members[0].id}` })
        : refuse(403, "ForbiddenOperationException");
    }
    const card = body.attachments[0].content;
    if (card.body.some(({ actions = [] }) => actions.length > 6)) return refuse(400, "BadArgument");
    if (method === "POST") service.messages.push({ conversation, id: String(++ids), card });
    const found = service.messages.find((one) => one.conversation === conversation && one.id === (id ?? String(ids)));
    return found
      ? Response.json({ id: Object.assign(found, { card }).id })
      : refuse(404, "ActivityNotFoundInConversation");
  });
  const serviceUrl = `${url}/teams/`;
  const addresses = { loginUrl: url, openIdUrl: `${url}/openid`, serviceUrl };
  const activity = (person: string, conversation: string, rest: object) => ({
    id: String(++ids),
    channelId: "msteams",
    serviceUrl,
    from: { id: `29:${person}`, aadObjectId: teamsUser(person) },
    recipient: { id: `28:${APP}` },
    conversation: { id: conversation, conversationType: conversation.startsWith("a:") ? "personal" : "channel" },
    channelData: { tenant: { id: TENANT } },
    ...rest,
  });
  const service = {
    settings: { type: "teams", appId: APP, tenantId: TENANT, clientSecret: "teams-secret", ...addresses } as const,
    endpoint: "",
    token: "",
    signIns: 0,
    messages: [],
    fault: undefined as (() => Response | undefined) | undefined,
    to: (person: string) =>
      structuredClone(service.messages.filter((one) => one.conversation === `a:${teamsUser(person)}`)),
    sign(claims = {}, { kid = "teams", key = privateKey } = {}) {
      const exp = Math.floor(Date.now() / 1000) + 3600;
      const standard = { iss: "https://api.botframework.com", aud: APP, serviceurl: serviceUrl, exp };
      return new SignJWT({ ...standard, ...claims }).setProtectedHeader({ alg: "RS256", kid }).sign(key);
    },
    async post(body: object, token?: string) {
      const headers = { authorization: `Bearer ${token ?? (await service.sign())}` };
      return fetch(service.endpoint, { method: "POST", headers, body: JSON.stringify(body) });
    },
    /** Gives the card or the text that a click gets in response. */
    async send(body: object) {
      const response = await service.post(body);
      if (!response.ok) throw new Error(`${response.status} ${await response.text()}`);
      return JSON.parse((await response.text()) || "{}").value;
    },
    /** `entered` is by each input's label, and a choice is given by its title. */
    click(person: string, { conversation, card, id }, title: string, entered = {}) {
      const values = inputsOf(card).map(({ id, label, value = "", choices }) => {
        const given = Object.entries(entered).find(([start]) => label.startsWith(start))?.[1];
        const picked = (one) => choices.find((choice) => choice.title.startsWith(one)).value;
        return [id, given === undefined ? value : choices ? [given].flat().map(picked).join(",") : given];
      });
      const { verb, data } = actionsOf(card).find((action) => action.title.startsWith(title));
      const action = { type: "Action.Execute", verb, data: { ...data, ...Object.fromEntries(values) } };
      const invoke = { type: "invoke", name: "adaptiveCard/action", replyToId: id };
      return activity(person, conversation, { ...invoke, value: { action, trigger: "manual" } });
    },
    write(person: string, text: string, under?) {
      if (under?.conversation === CHANNEL) {
        const entities = [{ type: "mention", text: "<at>Handraise</at>", mentioned: { id: `28:${APP}` } }];
        const message = { type: "message", text: `<at>Handraise</at>&nbsp;${text}`, entities };
        return activity(person, `${CHANNEL};messageid=${under.id}`, message);
      }
      const quote = under && {
        text: `<quoted messageId="${under.id}"/>${text}`,
        entities: [{ type: "quotedReply", quotedReply: { messageId: under.id } }],
      };
      return activity(person, under?.conversation ?? `a:${teamsUser(person)}`, { type: "message", text, ...quote });
    },
  };
  return service;
}

export async function teamsDriver() {
  const service = await teamsStandIn();
  let last: object;
  const send = async (activity: object) => {
    last = activity;
    const value = await service.send(activity);
    return value?.body ? shownOn(value) : value;
  };
  const received = (message): ReceivedMessage => ({
    text: shownOn(message.card),
    choose: ({ by, outcome, comment }) => send(service.click(by, message, outcome, { Comment: comment })),
    reply: ({ by, text }) => send(service.write(by, text, message)),
  });
  return {
    settings: service.settings,
    channel: teams(service.settings),
    contacts: (person: string) => ({ teams: teamsUser(person) }),
    secrets: ["teams-secret", "access-secret"],
    connect({ url }) {
      service.endpoint = `${url}/channels/teams/messages`;
    },
    messages: (person: string) => service.to(person).map(received),
    setDown(isDown: boolean) {
      service.fault = isDown ? () => new Response("", { status: 502 }) : undefined;
    },
    repeat: () => send(last),
  };
}
