import type { Command } from "commander";
import { asPerson } from "../arguments.js";
import { type CliContext, localUser } from "../context.js";
import { Prompter } from "../prompter.js";

export default function define(command: Command, cli: CliContext): void {
  command
    .description("run a failed step again, without redoing finished steps or asking anyone twice")
    .argument("<run>", "the run's id, or the start of it")
    .option(...asPerson("who retries and answers"))
    .option("--allow-code", "permit code in a run that was started without that grant")
    .action(async (id: string, { as: by = localUser(), allowCode }: { as?: string; allowCode?: boolean }) => {
      const hub = await cli.connect({ allowCode });
      const prompter = new Prompter(cli, hub, by);
      await prompter.continueAndReport((await hub.runs.retry(id, { by, wait: false })).id);
    });
}
