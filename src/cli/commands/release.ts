import type { Command } from "commander";
import { asPerson } from "../arguments.js";
import type { CliContext } from "../context.js";
import { type HandlingFlags, handle, ID, OVERRIDE } from "../handling.js";

export default function define(command: Command, cli: CliContext): void {
  command
    .description("release the claim on a question")
    .argument(...ID)
    .option(...OVERRIDE)
    .option(...asPerson("who releases it"))
    .action((id: string, flags: HandlingFlags) =>
      handle(cli, flags, (questions, actor) => questions.release(id, actor)),
    );
}
