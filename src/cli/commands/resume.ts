import type { Command } from "commander";
import { asPerson } from "../arguments.js";
import { type CliContext, localUser } from "../context.js";
import { Prompter } from "../prompter.js";

export default function define(command: Command, cli: CliContext): void {
  command
    .description("continue an interrupted run; on a terminal, ask its questions too")
    .argument("<run>", "the run's id, or the start of it")
    .option(...asPerson("who answers"))
    .option("--allow-code", "permit code in a run that was started without that grant")
    .action(async (id: string, { as, allowCode }: { as?: string; allowCode?: boolean }) => {
      await new Prompter(cli, await cli.connect({ allowCode }), as ?? localUser()).continueAndReport(id);
    });
}
