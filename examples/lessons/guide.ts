import { defineFlow } from "handraise";
import { z } from "zod";

export default defineFlow("guide", { state: z.object({ place: z.string(), miles: z.coerce.number() }) })
  .start("draft", ({ state }) => `${state.place} is ${state.miles} miles from the station.`, {
    humanFeedback: { message: "Print this?", outcomes: ["approved", "rejected"], learn: true },
  })
  .listen("print", "approved", ({ input }) => input.output);
