import { DAY_MS } from "../../base/duration.js";
import type { ChannelMemory } from "../../delivery/channel.js";

/** A browser's subscription, as its `toJSON()` gives it. */
export interface PushDevice {
  endpoint: string;
  keys: { p256dh: string; auth: string };
  /** Also tell it of questions that anyone may answer. Those have no one person's hours or limits to go by. */
  shared?: boolean;
}

/** A push service says when a subscription has ended, so none needs to expire here. */
const KEPT_MS = 3650 * DAY_MS;
const MOST_DEVICES = 10;
const SHARING = "sharing";

/** Who has which devices, in the channel's memory. A person's list is revoked when they are deactivated. */
export class Devices {
  /** Each change reads a list and writes it back, so changes take turns. */
  private lastChange: Promise<unknown> = Promise.resolve();

  constructor(private readonly memory: () => ChannelMemory) {}

  async of(person: string): Promise<PushDevice[]> {
    return (await this.listOf(person)).devices;
  }

  async shared(): Promise<Array<{ person: string; device: PushDevice }>> {
    const people = (await this.memory().get<string[]>(SHARING)) ?? [];
    const lists = people.map(async (person) => (await this.of(person)).map((device) => ({ person, device })));
    return (await Promise.all(lists)).flat().filter(({ device }) => device.shared);
  }

  /** A browser belongs to whoever subscribed it last. */
  add(person: string, device: PushDevice): Promise<void> {
    return this.inTurn(async () => {
      const [memory, ownerKey] = [this.memory(), `owner ${device.endpoint}`];
      const earlier = await memory.get<string>(ownerKey);
      if (earlier !== undefined && earlier !== person) await this.replace(earlier, device.endpoint, []);
      await memory.set(ownerKey, { value: person, keepMs: KEPT_MS });
      await this.replace(person, device.endpoint, [device]);
      if (!device.shared) return;
      const people = new Set([...((await memory.get<string[]>(SHARING)) ?? []), person]);
      await memory.set(SHARING, { value: [...people], keepMs: KEPT_MS });
    });
  }

  remove(person: string, endpoint: string): Promise<void> {
    return this.inTurn(() => this.replace(person, endpoint, []));
  }

  private inTurn(change: () => Promise<void>): Promise<void> {
    const done = this.lastChange.then(change);
    this.lastChange = done.catch(() => {});
    return done;
  }

  private async replace(person: string, endpoint: string, added: PushDevice[]): Promise<void> {
    const { key, devices } = await this.listOf(person);
    const kept = [...devices.filter((device) => device.endpoint !== endpoint), ...added].slice(-MOST_DEVICES);
    await this.memory().set(key, { value: kept.map((device) => ({ ...device })), keepMs: KEPT_MS, person });
  }

  /** A revoked entry stays revoked, so someone who is brought back goes on under the next key. */
  private async listOf(person: string): Promise<{ key: string; devices: PushDevice[] }> {
    for (let generation = 0; ; generation++) {
      const key = `devices ${generation} ${person}`;
      const found = await this.memory().find<PushDevice[]>(key);
      if (!found?.isRevoked) return { key, devices: found?.value ?? [] };
    }
  }
}
