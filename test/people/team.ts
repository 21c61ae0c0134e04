import { fakeClock } from "../../src/testing/index.js";
import { openHub } from "../support/hubs.js";

export const REVIEW = { message: "Refund this order?", outcomes: ["approved", "rejected"] };

/** A hub with a roster, and a channel that notes all that people are sent. The clock starts on a Monday at 09:00 UTC. */
export async function openTeam(people, { clock = fakeClock(), ...options } = {}) {
  const sent: { type: string; person: string | null; questions: string[]; message?: string }[] = [];
  const pager = {
    name: "pager",
    deliver: ({ person, question }) => void sent.push({ type: "question", person, questions: [question.id] }),
    notify: ({ type, person, questions, message }) =>
      void sent.push({ type, person, questions: questions.map(({ id }) => id), message }),
  };
  const hub = await openHub({ clock, channels: [pager], ...options });
  if (people.length > 0) await hub.people.import(JSON.stringify(people));
  return {
    hub,
    clock,
    ask: (question = {}) => hub.ask({ ...REVIEW, ...question }),
    assignees: async ({ id }) => (await hub.questions.get(id)).assignees,
    /** What has been sent since the last call, after time has moved on by `wait`. */
    async news(wait = "0s") {
      await hub.idle();
      await clock.advance(wait);
      await hub.idle();
      return sent.splice(0);
    },
  };
}

export function told(person, { id }) {
  return { type: "question", person, questions: [id] };
}

export function results(person, topic, right, wrong = 0) {
  return Array.from({ length: right + wrong }, (_, index) => ({ person, topic, correct: index < right }));
}
