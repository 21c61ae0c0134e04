import { deferred } from "../../dist/base/deferred.js";
import { defineFlow, open } from "../../dist/index.js";
import { type Contender, Drafts, publish } from "./contender.js";

const PEOPLE = 50;
const drafts = new Drafts();

const review = defineFlow("review")
  .start("draft", ({ state }) => drafts.take(Number(state.ticket)), {
    humanFeedback: { message: "Publish this?", outcomes: ["approved", "rejected"], to: "best", deadline: "1h" },
  })
  .listen("publish", "approved", ({ input }) => publish(input.output));

/** What a channel was told of each question, for a cycle that may look before or after it is told. */
class Arrivals<T> {
  private readonly slots = new Map<string, ReturnType<typeof deferred<T>>>();

  put(id: string, value: T): void {
    this.slot(id).resolve(value);
  }

  take(id: string): Promise<T> {
    return this.slot(id).promise.finally(() => this.slots.delete(id));
  }

  private slot(id: string): ReturnType<typeof deferred<T>> {
    const slot = this.slots.get(id) ?? deferred<T>();
    this.slots.set(id, slot);
    return slot;
  }
}

/** The full cycle: the best of 50 people is chosen, is sent the question and answers in time, and their message is closed. */
export default async function openFull(store: string): Promise<Contender> {
  const delivered = new Arrivals<string>();
  const closed = new Arrivals<boolean>();
  const hub = await open({
    store,
    flows: [review],
    channels: [
      {
        name: "chat",
        deliver: ({ question, person }) => delivered.put(question.id, person ?? ""),
        settled: ({ question }) => closed.put(question.id, true),
      },
    ],
  });
  const people = Array.from({ length: PEOPLE }, (_, index) => ({ id: `p${index + 1}` }));
  await hub.people.import(JSON.stringify(people));
  return {
    async cycle(draft: string): Promise<unknown> {
      const { id, questions } = await hub.start(review, { ticket: drafts.put(draft) });
      const questionId = questions[0]?.id ?? "";
      await hub.answer(questionId, { by: await delivered.take(questionId), outcome: "approved" });
      const [run] = await Promise.all([hub.runs.wait(id), closed.take(questionId)]);
      return run.output;
    },
    close: () => hub.close(),
  };
}
