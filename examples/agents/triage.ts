import { agent, defineFlow, runCrew } from "handraise";
import { z } from "zod";

const bugCrew = {
  agents: { analyst: { role: "Test engineer" }, writer: { role: "Support writer" } },
  tasks: [
    { name: "steps", agent: "analyst", description: "List the steps that reproduce this: {ticket}" },
    { agent: "writer", description: "Thank the customer, and repeat the steps.", context: ["steps"] },
  ],
};

export default defineFlow("triage", { state: z.object({ ticket: z.string() }) })
  .start("read", ({ state }) => state.ticket)
  .router("sort", "read", agent({ input: ({ input }) => input, outcomes: ["bug", "other"] }))
  .listen("report", "bug", (step) => runCrew(step, bugCrew, step.state))
  .listen("pass_on", "other", () => "Passed to the support desk.");
