import { defineFlow, or } from "handraise";
import { z } from "zod";

export default defineFlow("article", { state: z.object({ topic: z.string().default("tides") }) })
  .start("outline", ({ state }) => `Three things to know about ${state.topic}`)
  .listen(
    "draft",
    or("outline", "revise"),
    ({ outputs, lastFeedback }) => `${outputs.outline}${lastFeedback ? ` (${lastFeedback.feedback})` : ""}`,
    { humanFeedback: { message: "Publish this?", outcomes: ["approved", "revise", "rejected"] } },
  )
  .listen("publish", "approved", ({ input }) => `Published: ${input.output}`);
