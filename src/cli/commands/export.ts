import type { Command } from "commander";
import { HandraiseError } from "../../base/errors.js";
import type { Session } from "../session.js";
import { describeTally, openBareStore } from "../store-access.js";

export default function define(command: Command, session: Session): void {
  command
    .description("write the whole store as JSON Lines, even while it is in use")
    .argument("[file]", "a new file (default: standard output)")
    .action(async (file = "-") => {
      if (file === "-" && session.out.json) {
        throw new HandraiseError("invalid_input", "With --json, name a file: standard output is for the summary.");
      }
      const { exportStore } = await import("../../operations/export.js");
      const tally = await exportStore(await openBareStore(session), file === "-" ? process.stdout : file);
      const summary = `Exported ${describeTally(tally)}.`;
      if (file === "-") session.out.say(summary);
      else session.out.print(tally, () => summary);
    });
}
