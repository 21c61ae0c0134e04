import type { Command } from "commander";
import type { PausedFlow } from "../../runs/paused-flows.js";
import { asPerson } from "../arguments.js";
import { type CliContext, localUser } from "../context.js";
import { age } from "../describe.js";
import { commandLine } from "../hints.js";
import { table } from "../output.js";

export default function define(command: Command, cli: CliContext): void {
  command.description("pause a flow in every process, or resume it");
  command
    .command("paused", { isDefault: true })
    .description("list the flows that are paused")
    .action(async () => {
      const paused = await (await cli.connect("to read")).flows.paused();
      cli.out.print(paused, () => describe(paused));
    });

  command
    .command("pause")
    .description("start no more steps of a flow; new runs and answers are still stored")
    .argument("<name>", "the flow's name")
    .option("--reason <text>", "why, for the record")
    .option(...asPerson("who pauses it"))
    .action(async (name: string, { reason, as }: { reason?: string; as?: string }) => {
      const hub = await cli.connect({ jobs: "none" });
      const paused = await hub.flows.pause(name, { reason, by: as ?? localUser() });
      cli.out.print(paused, () => `The flow "${name}" is paused. Steps that are under way will finish.`);
      if ((await hub.runs.list({ flow: name, limit: 1 })).items.length === 0)
        cli.out.say(`No run of "${name}" is in this store yet. Check the spelling.`);
      cli.out.say(`To resume it: ${commandLine(cli, "flows", "resume", name)}`);
    });

  command
    .command("resume")
    .description("let a paused flow's runs go on, in a server or worker")
    .argument("<name>", "the flow's name")
    .option(...asPerson("who resumes it"))
    .action(async (name: string, { as }: { as?: string }) => {
      const resumed = await (await cli.connect({ jobs: "none" })).flows.resume(name, { by: as ?? localUser() });
      cli.out.print(resumed, () => `The flow "${name}" is resumed. Runs that were held: ${resumed.runs}.`);
      if (resumed.runs > 0 && !cli.remote) cli.out.say("A server or worker continues them, or `handraise resume RUN`.");
    });
}

function describe(paused: readonly PausedFlow[]): string {
  if (paused.length === 0) return "No flow is paused.";
  const rows = paused.map(({ flow, pausedAt, by, reason }) => [flow, age(pausedAt), by ?? "", reason ?? ""]);
  return table(["FLOW", "PAUSED", "BY", "REASON"], rows);
}
