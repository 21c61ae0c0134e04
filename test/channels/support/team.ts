import { partsOf } from "../../../src/hub/parts.js";
import type { HubOptions } from "../../../src/index.js";
import { fakeClock } from "../../../src/testing/fake-clock.js";
import { openHub } from "../../support/hubs.js";
import { listen } from "./http.js";

export const REFUND = {
  message: "Refund this order?",
  content: { order: "A-1042", amount: 180 },
  outcomes: ["approved", "rejected"],
};

export const slackUser = (person: string) => `U${person.toUpperCase()}`;
export const addressOf = (person: string) => `${person}@example.com`;

/** A hub on a fake clock, with p1 and p2 on its roster and its channels' routes served on loopback. */
export async function openTeam(
  options: HubOptions,
  contactsOf = (id: string): Record<string, string> => ({ slack: slackUser(id), email: addressOf(id) }),
) {
  const clock = fakeClock();
  const { url } = await listen((request) => hub.channels.fetch(request));
  const hub = await openHub({ clock, publicUrl: url, ...options });
  for (const id of ["p1", "p2"]) await hub.people.put({ id, contacts: contactsOf(id) });
  return {
    hub,
    clock,
    url,
    /** Asks, and lets the first attempts to deliver end. */
    async ask(extra: object = {}) {
      const question = await hub.ask({ ...REFUND, to: "p1", ...extra });
      await hub.idle();
      return question;
    },
    async settled(id: string) {
      await hub.idle();
      return hub.questions.get(id);
    },
    events: async (type: string) => (await hub.audit.list({ type })).items,
    /** Makes the store refuse writes, as SQLite does on a read-only disk. Gives the function that ends it. */
    async refuseWrites() {
      const { store } = partsOf(hub).foundation;
      await store.transaction(async (tx) =>
        tx.write("CREATE TRIGGER refuse BEFORE UPDATE ON questions BEGIN SELECT RAISE(ABORT, 'disk is full'); END"),
      );
      return () => store.transaction(async (tx) => tx.write("DROP TRIGGER refuse"));
    },
  };
}

export type Team = Awaited<ReturnType<typeof openTeam>>;
