import type { ChannelSettings } from "../../../src/channels/index.js";
import { linksIn, postRaw, replyTo, smtpServer, submit } from "./mail.js";
import { buttonsOf, shownIn, slackStandIn } from "./slack-stand-in.js";
import { addressOf, slackUser, type Team } from "./team.js";
import { webhookReceiver } from "./webhook-receiver.js";

/** One channel, with a stand-in for its far end, as the shared suite works it. */
interface Driver {
  settings: ChannelSettings;
  connect?(team: Team): Promise<void>;
  /** The text of each message that has reached p1, as it now stands. */
  received(): string[];
  setDown(down: boolean): void;
  /** Acts on the first message that the person was sent, and gives all that they were told in return. */
  choose?(team: Team, person: string, outcome: string): Promise<string>;
  write?(team: Team, person: string, text: string): Promise<string>;
}

function slackDriver(transport: "socket" | "http") {
  return async (): Promise<Driver> => {
    const slack = await slackStandIn(transport);
    const sentTo = (person: string) => slack.messages.filter(({ channel }) => channel === `D${slackUser(person)}`);
    // As first seen: a screen may still show buttons that are gone.
    const cards = new Map<string, unknown>();
    const cardOf = (person: string) => cards.get(person) ?? sentTo(person)[0];
    const act = async ({ hub }: Team, person: string, payload: () => unknown) => {
      for (const who of ["p1", "p2"])
        if (buttonsOf(sentTo(who)[0] ?? {}).length > 0) cards.set(who, structuredClone(sentTo(who)[0]));
      const before = sentTo(person).length;
      await slack.send(payload());
      await hub.idle();
      return sentTo(person)
        .filter((_, index) => index === 0 || index >= before)
        .map(shownIn)
        .join("\n");
    };
    return {
      settings: slack.settings,
      async connect({ hub, url }) {
        slack.requestUrl = `${url}/channels/slack/events`;
        if (transport === "socket") await hub.channels.start();
      },
      received: () => sentTo("p1").map(shownIn),
      setDown(down) {
        slack.fault = down ? () => new Response("", { status: 503 }) : undefined;
      },
      choose: (team, person, outcome) =>
        act(team, person, () => slack.click(slackUser(person), cardOf(person), outcome)),
      write: (team, person, text) => act(team, person, () => slack.reply(slackUser(person), cardOf(person), text)),
    };
  };
}

async function emailDriver(): Promise<Driver> {
  const smtp = await smtpServer();
  return {
    settings: smtp.settings,
    received: () => smtp.to(addressOf("p1")).map(({ subject, text, html }) => `${subject}\n${text}\n${html}`),
    setDown(down) {
      smtp.refuse = () => (down ? 451 : undefined);
    },
    async choose(_team, person, outcome) {
      const page = await submit(linksIn(smtp.to(addressOf(person))[0])[0], { outcome });
      return (await page.text()).replaceAll("&quot;", '"');
    },
    async write({ hub, url }, person, text) {
      await postRaw(url, replyTo(smtp.to(addressOf(person))[0], text));
      await hub.idle();
      return smtp.to(addressOf(person)).at(-1)?.text ?? "";
    },
  };
}

async function webhookDriver(): Promise<Driver> {
  const receiver = await webhookReceiver();
  return {
    settings: receiver.settings,
    received: () => receiver.events.map((event) => JSON.stringify(event)),
    setDown(down) {
      receiver.respond = down ? () => new Response("", { status: 503 }) : undefined;
    },
  };
}

export const DRIVERS = [
  { name: "Slack by Socket Mode", create: slackDriver("socket"), forPeople: true },
  { name: "Slack by signed requests", create: slackDriver("http"), forPeople: true },
  { name: "email", create: emailDriver, forPeople: true },
  { name: "webhook", create: webhookDriver, forPeople: false },
];
