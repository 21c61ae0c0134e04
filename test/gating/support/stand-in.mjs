// Runs a real coding agent on a model that proposes the given commands, one a turn, and prints what the model was told:
// node stand-in.mjs codex|gemini PROGRAM COMMAND...
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const [agent, program, ...commands] = process.argv.slice(2);

const MODELS = {
  codex({ input }) {
    const told = input.filter(({ type }) => type === "function_call_output").map(({ output }) => output);
    const cmd = commands[told.length];
    const item = cmd
      ? { type: "function_call", call_id: `c${told.length}`, name: "exec_command", arguments: JSON.stringify({ cmd }) }
      : { type: "message", role: "assistant", id: "m", content: [{ type: "output_text", text: "Done." }] };
    const events = [
      { type: "response.created", response: { id: "r" } },
      { type: "response.output_item.done", item },
      { type: "response.completed", response: { id: "r" } },
    ];
    return { told, events };
  },
  gemini({ contents }) {
    const told = contents.flatMap(({ parts }) =>
      parts.flatMap(({ functionResponse }) => functionResponse?.response ?? []),
    );
    const command = commands[told.length];
    const part = command ? { functionCall: { name: "run_shell_command", args: { command } } } : { text: "Done." };
    return { told, events: [{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }] };
  },
};

let lastTold = [];
const server = createServer(async (request, response) => {
  if (!/\/responses$|streamGenerateContent/.test(request.url)) return response.writeHead(404).end();
  const { told, events } = MODELS[agent](JSON.parse(await text(request)));
  lastTold = told;
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
});
await once(server.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${server.address().port}`;

const codexSettings = [
  `model_providers.local={name="local",base_url="${url}/v1",wire_api="responses",supports_websockets=false}`,
  'model_provider="local"',
  'model="stand-in"',
  'approval_policy="never"',
  "check_for_update_on_startup=false",
  "analytics.enabled=false",
  "feedback.enabled=false",
  'otel.metrics_exporter="none"',
  "features.plugins=false",
];
const STARTS = {
  // The flag stands for the user's trusting the hook in /hooks.
  codex: {
    args: [
      ...["exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"],
      ...codexSettings.flatMap((setting) => ["-c", setting]),
      "Go",
    ],
  },
  gemini: {
    args: ["--model", "gemini-2.5-flash", "--approval-mode", "yolo", "--prompt", "Go"],
    env: {
      GEMINI_API_KEY: "none",
      GOOGLE_GEMINI_BASE_URL: url,
      GEMINI_CLI_TRUST_WORKSPACE: "true",
      GEMINI_CLI_NO_RELAUNCH: "true",
    },
  },
};
const { args, env } = STARTS[agent];
const [code] = await once(spawn(program, args, { env: { ...process.env, ...env }, stdio: ["ignore", 2, 2] }), "exit");
console.log(JSON.stringify(lastTold.map((one) => JSON.stringify(one))));
process.exit(code);
