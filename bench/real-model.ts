// Tries each use of a model against a real server: npx tsx bench/real-model.ts llamacpp/NAME
import { z } from "zod";
import { agent, defineFlow, open, type ToolContext } from "../src/index.js";

const [name] = process.argv.slice(2);
if (!name) throw new Error("Name a model, such as llamacpp/smollm2 or openai/gpt-4o-mini.");
const hub = await open({ store: ":memory:", model: { model: name, temperature: 0, maxTokens: 200 } });

function report(what: string, result: unknown): void {
  console.log(`${what}: ${JSON.stringify(result)}`);
}

async function tryAgent(what: string, step: (context: ToolContext) => unknown): Promise<void> {
  let run = await hub.start(defineFlow(what).start("work", step));
  for (const { id, content } of run.questions) {
    report(`${what}, asked to approve`, content);
    await hub.answer(id, { by: "p1", outcome: "approved" });
    run = await hub.runs.wait(run.id);
  }
  report(what, run.error?.message ?? run.output);
}

const city = z.object({ city: z.string() });
const weather = { name: "weather", parameters: city, approval: true, execute: () => "Snow, minus 3 degrees." };
await tryAgent("text", agent({ input: "What is the capital of France?" }));
await tryAgent("structured", agent({ input: "What is the capital of France?", output: city }));
await tryAgent("router", agent({ input: "Which animal barks?", outcomes: ["cat", "dog"] }));
await tryAgent("tool", agent({ input: "What is the weather in Oslo? Use the tool.", tools: [weather], maxRounds: 1 }));

const question = { message: "Ship it?", outcomes: ["approved", "rejected"] };
for (const text of ["fine by me", "over my dead body", "yes if legal agrees", "who asked for this?"]) {
  report(`reading "${text}"`, (await hub.answer((await hub.ask(question)).id, { by: "p1", text })).reading);
}

const greeting = defineFlow("greeting").start("draft", () => "Hey there, your parcel is on its way.", {
  humanFeedback: { ...question, learn: true },
});
for (const { id } of (await hub.start(greeting)).questions) {
  await hub.answer(id, { by: "p1", outcome: "rejected", text: 'Always start with "Dear customer".' });
}
await hub.idle();
report(
  "lessons",
  (await hub.lessons.list()).items.map(({ form, text }) => `${form}: ${text}`),
);
for (const { content, preReview } of (await hub.start(greeting)).questions)
  report("next draft", { content, preReview });

const { items } = await hub.audit.list({ type: "model.used" });
const tokens = items.reduce((sum, { data }) => sum + Number(data.inputTokens) + Number(data.outputTokens), 0);
report("on record", { calls: items.length, tokens });
await hub.close();
