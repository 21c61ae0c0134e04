import { defineFlow, or } from "handraise";
import { z } from "zod";

/** Stands in for a model, so that the demo needs no key. */
function write(feature, notes) {
  const answered = notes.map(({ feedback }) => `- ${feedback || "Tightened the wording."}`).join("\n");
  return `# New: ${feature}

From today, every workspace has **${feature.toLowerCase()}**. Set one up once, and it runs on its own.

## What you get

- A schedule of your choice: hourly, daily or weekly
- A notice when something goes wrong
- A history of the last 90 days

| Plan | Included | Kept for |
|---|---|---|
| Starter | 3 | 30 days |
| Team | 25 | 90 days |

To begin, open \`Settings → ${feature}\`.
${answered && `\n## Changed after review\n\n${answered}\n`}`;
}

export default defineFlow("announcement", { state: z.object({ feature: z.string().default("Scheduled exports") }) })
  .start("brief", ({ state }) => state.feature)
  .listen(
    "draft",
    or("brief", "revise"),
    async ({ outputs, feedbackHistory }) => write(outputs.brief, await feedbackHistory()),
    {
      humanFeedback: {
        message: "Publish this announcement?",
        outcomes: ["approved", "revise", "rejected"],
        contentType: "markdown",
      },
    },
  )
  .listen("publish", "approved", ({ input }) => `Published:\n\n${input.output}`)
  .listen("shelve", "rejected", () => "Shelved.");
