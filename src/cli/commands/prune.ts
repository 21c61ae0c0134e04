import type { Command } from "commander";
import { counted } from "../../base/counted.js";
import { parseDuration } from "../../base/duration.js";
import type { CliContext } from "../context.js";
import { openStoreWithoutHub } from "../store-access.js";

export default function define(command: Command, cli: CliContext): void {
  command
    .description("delete old runs that have ended and old questions that are settled, with their history")
    .requiredOption("--older-than <duration>", "how long ago they must have ended, such as 90d")
    .option("--failed", "also delete failed runs, which could still be retried")
    .option("--dry-run", "only count")
    .action(async ({ olderThan, ...options }: { olderThan: string; failed?: boolean; dryRun?: boolean }) => {
      const olderThanMs = parseDuration(olderThan, "--older-than");
      const { prune } = await import("../../operations/prune.js");
      const pruned = await prune(await openStoreWithoutHub(cli), { olderThanMs, ...options });
      const what = `${counted(pruned.runs, "run")} and ${counted(pruned.questions, "question")}`;
      cli.out.print(
        pruned,
        () => `${pruned.dryRun ? "Would delete" : "Deleted"} ${what} that ended before ${pruned.before}.`,
      );
    });
}
