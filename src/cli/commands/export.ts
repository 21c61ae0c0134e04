import type { Command } from "commander";
import { HandraiseError } from "../../base/errors.js";
import type { CliContext } from "../context.js";
import { describeTally, openStoreWithoutHub } from "../store-access.js";

export default function define(command: Command, cli: CliContext): void {
  command
    .description("write the whole store, or the tenant in --tenant, as JSON Lines, even while it is in use")
    .argument("[file]", "a new file (default: standard output)")
    .action(async (file = "-") => {
      if (file === "-" && cli.out.json) {
        throw new HandraiseError("invalid_input", "With --json, name a file: standard output is for the summary.");
      }
      const { exportStore } = await import("../../operations/export.js");
      const tally = await exportStore(await openStoreWithoutHub(cli), file === "-" ? process.stdout : file);
      const summary = `Exported ${describeTally(tally)}.`;
      if (file === "-") cli.out.say(summary);
      else cli.out.print(tally, () => summary);
    });
}
