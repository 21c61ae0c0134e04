import { DAY_MS } from "../../base/duration.js";
import { storeWideName } from "../../base/store-wide-name.js";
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

/** A person's id is unique only within their tenant. */
export type Owner = { person: string; tenant?: string };

/** Who has which devices, in the channel's memory. A person's list is revoked when they are deactivated. */
export class Devices {
  /** Each change reads a list and writes it back, so changes take turns. */
  private lastChange: Promise<unknown> = Promise.resolve();

  constructor(private readonly memory: () => ChannelMemory) {}

  async of(owner: Owner): Promise<PushDevice[]> {
    return (await this.listOf(owner)).devices;
  }

  async shared(tenant: string | undefined): Promise<Array<{ person: string; device: PushDevice }>> {
    const people = (await this.memory().get<string[]>(storeWideName(tenant, SHARING))) ?? [];
    const lists = people.map(async (person) =>
      (await this.of({ person, tenant })).map((device) => ({ person, device })),
    );
    return (await Promise.all(lists)).flat().filter(({ device }) => device.shared);
  }

  /** A browser belongs to whoever subscribed it last. */
  add(owner: Owner, device: PushDevice): Promise<void> {
    return this.inTurn(async () => {
      const [memory, ownerKey] = [this.memory(), `owner ${device.endpoint}`];
      const earlier = await memory.get<Owner>(ownerKey);
      const { person, tenant } = owner;
      if (earlier && (earlier.person !== person || earlier.tenant !== tenant))
        await this.replace(earlier, device.endpoint, []);
      await memory.set(ownerKey, { value: { person, ...(tenant && { tenant }) }, keepMs: KEPT_MS, tenant });
      await this.replace(owner, device.endpoint, [device]);
      if (!device.shared) return;
      const sharing = storeWideName(tenant, SHARING);
      const people = new Set([...((await memory.get<string[]>(sharing)) ?? []), person]);
      await memory.set(sharing, { value: [...people], keepMs: KEPT_MS, tenant });
    });
  }

  remove(owner: Owner, endpoint: string): Promise<void> {
    return this.inTurn(() => this.replace(owner, endpoint, []));
  }

  private inTurn(change: () => Promise<void>): Promise<void> {
    const done = this.lastChange.then(change);
    this.lastChange = done.catch(() => {});
    return done;
  }

  private async replace(owner: Owner, endpoint: string, added: PushDevice[]): Promise<void> {
    const { key, devices } = await this.listOf(owner);
    const kept = [...devices.filter((device) => device.endpoint !== endpoint), ...added].slice(-MOST_DEVICES);
    await this.memory().set(key, { value: kept.map((device) => ({ ...device })), keepMs: KEPT_MS, ...owner });
  }

  /** A revoked entry stays revoked, so someone who is brought back goes on under the next key. */
  private async listOf({ person, tenant }: Owner): Promise<{ key: string; devices: PushDevice[] }> {
    for (let generation = 0; ; generation++) {
      const key = storeWideName(tenant, `devices ${generation} ${person}`);
      const found = await this.memory().find<PushDevice[]>(key);
      if (!found?.isRevoked) return { key, devices: found?.value ?? [] };
    }
  }
}
