import type { Command } from "commander";
import { asPerson } from "../arguments.js";
import type { CliContext } from "../context.js";
import { type HandlingFlags, handle, ID, NOTE, OVERRIDE } from "../handling.js";

export default function define(command: Command, cli: CliContext): void {
  command
    .description("hand a question to someone")
    .argument(...ID)
    .requiredOption("--to <person>", "who gets it")
    .option("--from <person>", "with --override: whose place is given away")
    .option(...NOTE)
    .option(...OVERRIDE)
    .option(...asPerson("who hands it over"))
    .action((id: string, flags: HandlingFlags & { to: string }) =>
      handle(cli, flags, (questions, actor) =>
        questions.handOver(id, { ...actor, to: flags.to, from: flags.from, note: flags.note }),
      ),
    );
}
