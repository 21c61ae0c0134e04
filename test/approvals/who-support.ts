import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { type Delivery, loadFlows } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { listen } from "../channels/support/http.js";
import { linksIn, postRaw, replyTo, smtpServer, submit } from "../channels/support/mail.js";
import { buttonsOf, slackStandIn } from "../channels/support/slack-stand-in.js";
import { callerAt, openSocket, serveHub } from "../server/support.js";
import { openHub, tempFolder } from "../support/hubs.js";

export const PAYMENT = { message: "Pay this invoice?", outcomes: ["approved", "rejected"] };
export const APPROVE = { outcome: "approved" };
export const EXCLUDING = { approvals: 1, excludeRequester: true };
export const ON_LEAVE = [{ from: "2020-01-01", until: "2099-01-01" }];

const GROUPS = { p1: "finance", p2: "finance", p3: "sales", p4: "sales" };
export const addressOf = (id: string) => `${id}@example.com`;
const slackUser = (id: string) => `U${id.toUpperCase()}`;

/** p1 and p2 are in finance, and p3 and p4 in sales. */
export async function openOffice(options = {}) {
  const clock = fakeClock();
  const hub = await openHub({ clock, ...options });
  for (const [id, group] of Object.entries(GROUPS)) {
    const contacts = { email: addressOf(id), slack: slackUser(id) };
    await hub.people.put({ id, name: `Person ${id.slice(1)}`, groups: [group], contacts });
  }
  const ask = (more = {}) => hub.ask({ ...PAYMENT, ...more });
  const assignees = async (id: string) => {
    await hub.idle();
    return (await hub.questions.get(id)).assignees;
  };
  return { hub, clock, ask, assignees };
}

export async function sessionFrom(url: string, link: { url: string }) {
  const { headers } = await callerAt(url, {}).post("/v1/sessions", { code: link.url.split("#")[1] });
  return callerAt(url, { cookie: headers.get("set-cookie")?.split(";")[0] ?? "" });
}

/** Refusals are judged by what became of the question, since each door words them in its own way. */
const refused = (error: { code?: string }) => {
  if (error.code !== "forbidden") throw error;
};

function overHttp(signIn) {
  return async (options) => {
    const { hub, ask } = await openOffice();
    const authenticate = ({ headers }: Request) => {
      const id = headers.get("x-user");
      return id === null ? null : { id, role: "reviewer" as const };
    };
    const served = await serveHub(hub, { authenticate });
    const { id } = await ask(options);
    const approve = async (name: string) => (await signIn(served, name)).post(`/v1/questions/${id}/answers`, APPROVE);
    return { hub, id, approve };
  };
}

/** Slack and email know a person by their contact. Each acts on the first message that they were sent. */
async function overChannel(settings, options) {
  const { url } = await listen((request) => office.hub.channels.fetch(request));
  const office = await openOffice({ channels: [settings], publicUrl: url });
  const { id } = await office.ask(options);
  await office.hub.idle();
  return { hub: office.hub, id, url };
}
const idIn = (name: string) => name.split("@")[0].toLowerCase();

function bySlack(way: "button" | "reply") {
  return async (options) => {
    const slack = await slackStandIn("http");
    const { hub, id, url } = await overChannel(slack.settings, options);
    slack.requestUrl = `${url}/channels/slack/events`;
    const card = structuredClone(slack.messages.find((message) => buttonsOf(message).length > 0));
    let writers = 0;
    const approve = (name: string) => {
      const user = slackUser(idIn(name));
      // A shared thread is no longer read once it has a second writer.
      const isRead = card.channel.startsWith("D") || writers++ === 0;
      return slack.send(
        way === "reply" && isRead ? slack.reply(user, card, "approved") : slack.click(user, card, "approved"),
      );
    };
    return { hub, id, approve };
  };
}

function byEmail(send) {
  return async (options) => {
    const smtp = await smtpServer();
    const { hub, id, url } = await overChannel({ ...smtp.settings, to: Object.keys(GROUPS).map(addressOf) }, options);
    const approve = async (name: string) => {
      const [mail] = smtp.to(addressOf(idIn(name)));
      if (mail) await send(mail, url);
    };
    return { hub, id, approve };
  };
}

async function byChatDev({ quorum, ...options }) {
  const folder = tempFolder();
  const inFile = quorum?.approvals ? { approvals: quorum.approvals, exclude_requester: true } : quorum;
  const config = { description: PAYMENT.message, outcomes: PAYMENT.outcomes, ...options, quorum: inFile };
  const graph = { start: ["Pay"], nodes: [{ id: "Pay", type: "human", config }] };
  writeFileSync(join(folder, "pay.yaml"), stringify({ graph }));
  const { hub } = await openOffice({ flows: await loadFlows(folder) });
  const { url, admin, as } = await serveHub(hub);
  const { sessionId } = await openSocket(url, admin.headers);
  await admin.post("/api/workflow/execute", { yaml_file: "pay.yaml", task_prompt: "Pay", session_id: sessionId });
  await hub.idle();
  const [{ id }] = (await hub.questions.list()).items;
  const approve = async (name: string) => {
    const { headers, get } = await as(name, "admin");
    if ((await get("/v1/me")).status === 401) return;
    const { send, next } = await openSocket(url, headers, `?session_id=${sessionId}`);
    send("human_input", { input: "approved", question_id: id });
    send("get_status");
    await next("status");
  };
  return { hub, id, approve };
}

/** Each asks one question, and gives the way to approve it under a name. */
export const DOORS = {
  async "the library"(options) {
    const { hub, ask } = await openOffice();
    const { id } = await ask(options);
    return { hub, id, approve: (by: string) => hub.answer(id, { by, ...APPROVE }).catch(refused) };
  },
  async "a custom channel"(options) {
    const deliveries: Delivery[] = [];
    const channels = [{ name: "pager", deliver: (delivery: Delivery) => void deliveries.push(delivery) }];
    const { hub, ask } = await openOffice({ channels });
    const { id } = await ask(options);
    await hub.idle();
    return { hub, id, approve: (by: string) => deliveries[0].answer({ by, ...APPROVE }).catch(refused) };
  },
  "a token": overHttp(({ as }, name) => as(name, "reviewer")),
  "a session": overHttp(async ({ server, url }, name) =>
    sessionFrom(url, await server.tokens.link({ for: name, role: "reviewer" })),
  ),
  authenticate: overHttp(({ url }, name) => callerAt(url, { "x-user": name })),
  "a Slack button": bySlack("button"),
  "a Slack reply": bySlack("reply"),
  "an email link": byEmail((mail) => submit(linksIn(mail)[0], APPROVE)),
  "an email reply": byEmail((mail, url) => postRaw(url, replyTo(mail, "approved"))),
  "ChatDev's protocol": byChatDev,
};
