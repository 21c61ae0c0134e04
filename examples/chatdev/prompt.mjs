import { createInterface } from "node:readline/promises";
import { fileURLToPath } from "node:url";
import { loadFlow, open, promptChannel } from "handraise";

const terminal = createInterface({ input: process.stdin, output: process.stdout });
const channel = promptChannel(({ nodeId, task, inputs }) => terminal.question(`${inputs}\n[${nodeId}] ${task} `));

const hub = await open({ channels: [channel] });
const flow = await loadFlow(fileURLToPath(new URL("review.yaml", import.meta.url)));
const run = await hub.start(flow, { task: "The library opens on Sundays." });
console.log(run.output);

terminal.close();
await hub.close();
