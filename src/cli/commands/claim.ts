import type { Command } from "commander";
import { asPerson } from "../arguments.js";
import type { CliContext } from "../context.js";
import { type HandlingFlags, handle, ID } from "../handling.js";

export default function define(command: Command, cli: CliContext): void {
  command
    .description("claim a question, so that nobody repeats the work")
    .argument(...ID)
    .option(...asPerson("who claims it"))
    .action((id: string, flags: HandlingFlags) => handle(cli, flags, (questions, actor) => questions.claim(id, actor)));
}
