import type { Command } from "commander";
import { formatBytes } from "../../base/limits.js";
import type { CliContext } from "../context.js";
import { openStoreWithoutHub } from "../store-access.js";

export default function define(command: Command, cli: CliContext): void {
  command
    .description("copy a SQLite store, even while it is in use")
    .argument("<file>", "the new file, which is itself a store")
    .action(async (file: string) => {
      cli.refuseTenant("a backup is of the whole store. For one tenant, use handraise export");
      const { backUp } = await import("../../operations/backup.js");
      const copy = await backUp(await openStoreWithoutHub(cli), file);
      cli.out.print(copy, () => `Backed up to ${copy.path} (${formatBytes(copy.bytes)}).`);
    });
}
