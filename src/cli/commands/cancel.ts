import type { Command } from "commander";
import { asPerson } from "../arguments.js";
import { type CliContext, localUser } from "../context.js";
import { describeRun } from "../describe.js";

export default function define(command: Command, cli: CliContext): void {
  command
    .description("cancel a run, and withdraw its questions")
    .argument("<run>", "the run's id, or the start of it")
    .option("--reason <text>", "why, for the record and for the people who were asked")
    .option(...asPerson("who cancels"))
    .action(async (id: string, { reason, as }: { reason?: string; as?: string }) => {
      const run = await (await cli.connect()).runs.cancel(id, { reason, by: as ?? localUser() });
      cli.out.print(run, () => describeRun(run));
    });
}
