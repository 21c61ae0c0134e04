import type { Command } from "commander";
import { asPerson } from "../arguments.js";
import type { CliContext } from "../context.js";
import { type HandlingFlags, handle, ID, NOTE } from "../handling.js";

export default function define(command: Command, cli: CliContext): void {
  command
    .description("pass a question to whoever is next; this is not a rejection")
    .argument(...ID)
    .option(...NOTE)
    .option(...asPerson("who passes it on"))
    .action((id: string, flags: HandlingFlags) =>
      handle(cli, flags, (questions, actor) => questions.decline(id, { ...actor, note: flags.note })),
    );
}
