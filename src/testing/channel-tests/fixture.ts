import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { open } from "../../hub/open.js";
import type { Hub } from "../../hub/types.js";
import type { Question, QuestionInput } from "../../questions/types.js";
import { type FakeClock, fakeClock } from "../fake-clock.js";
import type { ChannelDriver, ReceivedMessage } from "./driver.js";
import { REFUND } from "./support.js";

/** A hub on a fake clock, with one channel, p1 and p2 on its roster, and the channel's routes served on loopback. */
export class Fixture {
  private constructor(
    readonly driver: ChannelDriver,
    readonly hub: Hub,
    readonly clock: FakeClock,
    readonly url: string,
    readonly logged: readonly string[],
  ) {}

  /** Closes the hub and the server when `test` ends. */
  static async run(driver: ChannelDriver, test: (fixture: Fixture) => Promise<void>): Promise<void> {
    let hub: Hub | undefined;
    const serve = (request: Request): Promise<Response> | Response => hub?.channels.fetch(request) ?? Response.error();
    const server = createServer(getRequestListener(serve, { overrideGlobalObjects: false }));
    try {
      await once(server.listen(0, "127.0.0.1"), "listening");
      const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
      const clock = fakeClock();
      const logged: string[] = [];
      const keep = (_fields: unknown, message: string): void => void logged.push(message);
      const logger = { info: (): void => {}, warn: keep, error: keep };
      hub = await open({ store: ":memory:", clock, logger, publicUrl: url, channels: [driver.channel] });
      for (const id of ["p1", "p2"]) await hub.people.put({ id, contacts: driver.contacts?.(id) });
      await hub.channels.start();
      await driver.connect?.({ hub, url });
      await test(new Fixture(driver, hub, clock, url, logged));
    } finally {
      await hub?.close({ timeout: 0 });
      server.close();
      server.closeAllConnections();
    }
  }

  /** Asks p1 about a refund, and lets the first attempts to deliver end. */
  async ask(changes: Partial<QuestionInput> = {}): Promise<Question> {
    const question = await this.hub.ask({ ...REFUND, to: "p1", ...changes });
    await this.hub.idle();
    return question;
  }

  /** The question, once the work in hand is done. */
  async latest(id: string): Promise<Question> {
    await this.hub.idle();
    return this.hub.questions.get(id);
  }

  async texts(person: string): Promise<string[]> {
    await this.hub.idle();
    return (await this.driver.messages(person)).map(({ text }) => text);
  }

  async message(person: string, position = 0): Promise<ReceivedMessage> {
    await this.hub.idle();
    const message = (await this.driver.messages(person))[position];
    assert.ok(message, `${person} has no message number ${position + 1}. ${this.logged.join(" ")}`);
    return message;
  }

  /** These two give all that the person was told in return: at once, in a new message, or by a change to one. */
  choose(message: ReceivedMessage, by: string, outcome: string, comment?: string): Promise<string> {
    return this.act(by, () => needed(message.choose, "choose", "choices").call(message, { by, outcome, comment }));
  }

  reply(message: ReceivedMessage, by: string, text: string): Promise<string> {
    return this.act(by, () => needed(message.reply, "reply", "replies").call(message, { by, text }));
  }

  setDown(isDown: boolean): void {
    needed(this.driver.setDown, "setDown", "outages").call(this.driver, isDown);
  }

  async repeat(): Promise<void> {
    await needed(this.driver.repeat, "repeat", "repeats").call(this.driver);
  }

  async assertOpen(id: string, because: string): Promise<void> {
    const { status, decision } = await this.latest(id);
    assert.equal(status, "open", `The question was decided as "${decision?.outcome}", although ${because}.`);
  }

  private async act(person: string, action: () => Promise<string | undefined>): Promise<string> {
    const before = await this.texts(person);
    const response = (await action()) ?? "";
    const changed = (await this.texts(person)).filter((text, position) => text !== before[position]);
    return [response, ...changed].join("\n").trim();
  }
}

function needed<Method>(method: Method | undefined, name: string, feature: string): Method {
  assert.ok(method, `The driver has no ${name}(). Add it, or list "${feature}" under lacks.`);
  return method;
}
