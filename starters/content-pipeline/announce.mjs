import { agent, defineFlow, or } from "handraise";
import { z } from "zod";
import { standIn } from "./stand-in.mjs";

export default defineFlow("announce", { state: z.object({ feature: z.string() }) })
  .start("brief", ({ state }) => `Announce ${state.feature}, in one sentence.`)
  .listen("draft", or("brief", "revise"), agent({ input: ({ outputs }) => outputs.brief, model: standIn }), {
    humanFeedback: {
      message: "Publish this?",
      outcomes: ["approved", "revise", "rejected"],
      learn: true,
      model: standIn,
    },
  })
  .listen("publish", "approved", ({ input }) => `Published: ${input.output}`);
