import type { Command } from "commander";
import { formatBytes } from "../../base/limits.js";
import type { Session } from "../session.js";
import { openBareStore } from "../store-access.js";

export default function define(command: Command, session: Session): void {
  command
    .description("copy a SQLite store, even while it is in use")
    .argument("<file>", "the new file, which is itself a store")
    .action(async (file: string) => {
      const { backUp } = await import("../../operations/backup.js");
      const copy = await backUp(await openBareStore(session), file);
      session.out.print(copy, () => `Backed up to ${copy.path} (${formatBytes(copy.bytes)}).`);
    });
}
