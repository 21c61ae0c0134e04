// Stands in for a model's server. Its notice repeats the task, and lists each change that was asked for.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const server = createServer(async (request, response) => {
  const { messages = [] } = await json(request).catch(() => ({}));
  const [task, ...changes] = messages.filter(({ role }) => role === "user").map(({ content }) => content);
  const content = [`NOTICE: ${task}`, ...changes.map((change) => `(Changed after: ${change})`)].join("\n");
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ choices: [{ message: { role: "assistant", content }, finish_reason: "stop" }] }));
});

server.listen(process.env.PORT ?? 8100, "127.0.0.1", () => {
  console.log(`A stand-in model is at http://127.0.0.1:${server.address().port}/v1`);
});
