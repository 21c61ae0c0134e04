import { onTestFinished, vi } from "vitest";
import type { Hub, QuestionInput } from "../../src/index.js";

export function seeded(seed: number) {
  let state = 7919 * seed + 1;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

/** Makes the draw of audits repeatable for one test. */
export function seedAudits(random = seeded(99)) {
  const spy = vi.spyOn(Math, "random").mockImplementation(random);
  onTestFinished(() => spy.mockRestore());
}

const WORDS = {
  billing: ["invoice", "charge", "receipt", "payment", "refund", "overcharged"],
  shipping: ["parcel", "courier", "delivery", "tracking", "late", "package"],
  account: ["password", "login", "profile", "locked", "username", "signup"],
};
export const TEAMS = ["billing", "shipping", "account"] as const;
const FILLER = ["please", "help", "my", "today", "again", "about", "the", "urgent", "thanks", "problem"];

/** An endless stream of made-up support tickets, each with the team that it belongs to. */
export function tickets(seed = 1) {
  const random = seeded(seed);
  const pick = <T>(items: readonly T[]) => items[Math.floor(random() * items.length)] as T;
  return () => {
    const team: string = pick(TEAMS);
    const words = WORDS[team as keyof typeof WORDS];
    return { team, text: [pick(FILLER), pick(words), pick(FILLER), pick(words), pick(FILLER)].join(" ") };
  };
}

export function askAbout(hub: Hub, content: unknown, options: Partial<QuestionInput> = {}) {
  const question = { message: "Which team?", kind: "triage", outcomes: TEAMS, autopilot: { maxError: 0.1 } };
  return hub.ask({ ...question, content, ...options });
}

/** Asks about `count` tickets, and has a person answer those that stay open. */
export async function work(hub: Hub, count: number, options: Partial<QuestionInput> = {}, next = tickets(count)) {
  const tally = { asked: 0, right: 0, wrong: 0 };
  for (let turn = 0; turn < count; turn++) {
    const { text, team } = next();
    const { id, decision } = await askAbout(hub, text, options);
    if (!decision) await hub.answer(id, { by: "p1", outcome: team });
    tally[!decision ? "asked" : decision.outcome === team ? "right" : "wrong"]++;
  }
  return tally;
}
