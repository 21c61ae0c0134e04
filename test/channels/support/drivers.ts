import { EventEmitter, once } from "node:events";
import { PassThrough } from "node:stream";
import { type ChannelSettings, email, slack as slackChannel, webhook } from "../../../src/channels/index.js";
import { terminalChannel } from "../../../src/index.js";
import type { ChannelDriver, ChannelFeature, ReceivedMessage } from "../../../src/testing/index.js";
import { githubDriver } from "./github-stand-in.js";
import { INBOUND_SECRET, linksIn, postRaw, replyTo, smtpServer, submit } from "./mail.js";
import { shownIn, slackStandIn } from "./slack-stand-in.js";
import { addressOf, slackUser } from "./team.js";
import { teamsDriver } from "./teams-stand-in.js";
import { telegramDriver } from "./telegram-stand-in.js";
import { webhookReceiver } from "./webhook-receiver.js";

/** `settings` make the same channel in another process. */
type Driver = ChannelDriver & { settings?: ChannelSettings };

const ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&quot;": '"', "&#34;": '"', "&#39;": "'" };
const unescaped = (text: string) => text.replace(/&#?\w+;/g, (entity) => ENTITIES[entity] ?? entity);

function slackDriver(transport: "socket" | "http") {
  return async (): Promise<Driver> => {
    const slack = await slackStandIn(transport);
    let lastEvent: unknown;
    /** Gives the text of a dialog that opens, or that replaces the one sent. */
    const send = async (payload: unknown) => {
      const dialogs = slack.views.length;
      lastEvent = payload;
      const ack = await slack.send(payload);
      const { view, errors = {} } = ack.payload ?? ack;
      return unescaped([...[...slack.views.slice(dialogs), view].map(shownIn), ...Object.values(errors)].join("\n"));
    };
    const received = (card: object): ReceivedMessage => ({
      text: unescaped(shownIn(card)),
      async choose({ by, outcome, comment }) {
        if (!comment) return send(slack.click(slackUser(by), card, outcome));
        await send(slack.click(slackUser(by), card, "Answer with a comment…"));
        return send(slack.submission(slackUser(by), { Decision: outcome, Comment: comment }));
      },
      reply: ({ by, text }) => send(slack.reply(slackUser(by), card, text)),
    });
    return {
      settings: slack.settings,
      channel: slackChannel(slack.settings),
      contacts: (person) => ({ slack: slackUser(person) }),
      secrets: ["xoxb-", "xapp-", "signing-secret"],
      connect({ url }) {
        slack.requestUrl = `${url}/channels/slack/events`;
      },
      messages: (person) =>
        structuredClone(slack.messages.filter(({ channel }) => channel === `D${slackUser(person)}`)).map(received),
      setDown(isDown) {
        slack.fault = isDown ? () => new Response("", { status: 503 }) : undefined;
      },
      repeat: () => send(lastEvent),
    };
  };
}

async function emailDriver(): Promise<Driver> {
  const smtp = await smtpServer();
  let url = "";
  let repeat: () => Promise<unknown>;
  const received = async (mail): Promise<ReceivedMessage> => {
    const link = linksIn(mail).find((each) => url !== "" && each.startsWith(`${url}/channels/email/answer/`)) ?? "";
    const page = link && (await (await fetch(link)).text());
    const hidden = [...page.matchAll(/<input type="hidden" name="(\w+)" value="([^"]*)"/g)].map((match) =>
      match.slice(1),
    );
    return {
      text: `${mail.subject}\n${mail.text}`,
      async choose({ outcome, comment = "" }) {
        // A browser sends a form once, so there is no event to repeat.
        repeat = async () => {};
        return unescaped(await (await submit(link, [...hidden, ["outcome", outcome], ["text", comment]])).text());
      },
      async reply({ by, text }) {
        const reply = { ...replyTo(mail, text), from: addressOf(by) };
        repeat = () => postRaw(url, reply);
        await repeat();
        return undefined;
      },
    };
  };
  return {
    settings: smtp.settings,
    channel: email(smtp.settings),
    contacts: (person) => ({ email: addressOf(person) }),
    secrets: [smtp.settings.smtp.password, INBOUND_SECRET],
    connect(server) {
      url = server.url;
    },
    messages: (person) => Promise.all(smtp.to(addressOf(person)).map(received)),
    setDown(isDown) {
      smtp.refuse = () => (isDown ? 451 : undefined);
    },
    repeat: () => repeat(),
  };
}

async function webhookDriver(): Promise<Driver> {
  const receiver = await webhookReceiver();
  return {
    settings: receiver.settings,
    channel: webhook(receiver.settings),
    secrets: [receiver.secret, "private-path"],
    messages: () => receiver.events.map((event) => ({ text: JSON.stringify(event) })),
    setDown(isDown) {
      receiver.respond = isDown ? () => new Response("", { status: 503 }) : undefined;
    },
  };
}

/** Each delivery gets a terminal of its own, and counts as sent once that shows its prompt. */
function terminalDriver(): Driver {
  const screens: Array<{ person: string; screen: () => string; type(line: string): Promise<string> }> = [];
  return {
    channel: {
      name: "terminal",
      async deliver(delivery) {
        const person = delivery.person ?? "";
        const [input, output] = [Object.assign(new PassThrough(), { isTTY: true }), new PassThrough()];
        const events = new EventEmitter();
        let screen = "";
        let hasEnded = false;
        output.on("data", (text) => {
          screen += text;
          if (/[>?:] $/.test(String(text))) events.emit("waits");
        });
        const prompted = once(events, "waits");
        void Promise.resolve(terminalChannel({ person, input, output }).deliver(delivery)).finally(() => {
          hasEnded = true;
          events.emit("waits");
        });
        await prompted;
        const type = async (line: string) => {
          input.write(`${line}\n`);
          if (!hasEnded) await once(events, "waits");
          return "";
        };
        screens.push({ person, screen: () => screen, type });
      },
    },
    messages: (person) =>
      screens
        .filter((each) => each.person === person)
        .map(({ screen, type }) => ({
          text: screen(),
          reply: ({ text }) => type(text),
          async choose({ outcome, comment }) {
            if (comment) await type(`/comment ${comment}`);
            return type(outcome);
          },
        })),
  };
}

export const DRIVERS: Array<{ name: string; start(): Driver | Promise<Driver>; lacks: ChannelFeature[] }> = [
  { name: "Slack by Socket Mode", start: slackDriver("socket"), lacks: [] },
  { name: "Slack by signed requests", start: slackDriver("http"), lacks: [] },
  { name: "email", start: emailDriver, lacks: ["choiceIdentity"] },
  { name: "Teams", start: teamsDriver, lacks: [] },
  { name: "Telegram", start: telegramDriver, lacks: ["comments"] },
  { name: "GitHub by webhook", start: githubDriver("webhook"), lacks: ["choices", "digests"] },
  { name: "GitHub by polling", start: githubDriver("polling"), lacks: ["choices", "digests"] },
  { name: "webhook", start: webhookDriver, lacks: ["people"] },
  {
    name: "terminal",
    start: terminalDriver,
    lacks: [
      "choiceIdentity",
      "replyIdentity",
      "secondAnswers",
      "repeats",
      "outages",
      "closing",
      "notifications",
      "checks",
    ],
  },
];
