import { defineFlow, open } from "../../dist/index.js";
import { type Contender, Drafts, publish } from "./contender.js";

const drafts = new Drafts();

export const review = defineFlow("review")
  .start("draft", ({ state }) => drafts.take(Number(state.ticket)), {
    humanFeedback: { message: "Publish this?", outcomes: ["approved", "rejected"] },
  })
  .listen("publish", "approved", ({ input }) => publish(input.output));

export function inputsFor(draft: string): Record<string, unknown> {
  return { ticket: drafts.put(draft) };
}

export default async function openHandraise(store: string): Promise<Contender> {
  const hub = await open({ store, flows: [review] });
  return {
    async cycle(draft: string): Promise<unknown> {
      const { id, questions } = await hub.start(review, inputsFor(draft));
      await hub.answer(questions[0]?.id ?? "", { by: "p1", outcome: "approved" });
      return (await hub.runs.wait(id)).output;
    },
    close: () => hub.close(),
  };
}
