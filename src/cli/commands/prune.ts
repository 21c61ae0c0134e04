import type { Command } from "commander";
import { counted } from "../../base/counted.js";
import { parseDuration } from "../../base/duration.js";
import type { CliContext } from "../context.js";
import { openStoreWithoutHub } from "../store-access.js";

interface Flags {
  olderThan: string;
  failed?: boolean;
  allTenants?: boolean;
  dryRun?: boolean;
}

export default function define(command: Command, cli: CliContext): void {
  command
    .description("delete old runs that have ended and old questions that are settled, with their history")
    .requiredOption("--older-than <duration>", "how long ago they must have ended, such as 90d")
    .option("--failed", "also delete failed runs, which could still be retried")
    .option("--all-tenants", "do this for every tenant, and not only the default one")
    .option("--dry-run", "only count")
    .action(async ({ olderThan, allTenants, ...options }: Flags) => {
      const olderThanMs = parseDuration(olderThan, "--older-than");
      if (allTenants) cli.refuseTenant("--all-tenants includes it");
      const { prune, pruneAllTenants } = await import("../../operations/prune.js");
      const pruned = await (allTenants ? pruneAllTenants : prune)(await openStoreWithoutHub(cli), {
        olderThanMs,
        ...options,
      });
      const what = `${counted(pruned.runs, "run")} and ${counted(pruned.questions, "question")}`;
      cli.out.print(
        pruned,
        () => `${pruned.dryRun ? "Would delete" : "Deleted"} ${what} that ended before ${pruned.before}.`,
      );
    });
}
