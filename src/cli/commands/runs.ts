import type { Command } from "commander";
import type { RunFilter } from "../../runs/types.js";
import { wholeNumber } from "../arguments.js";
import type { CliContext } from "../context.js";
import { age, shortId } from "../describe.js";
import { collect } from "../listing.js";
import { table } from "../output.js";

export default function define(command: Command, cli: CliContext): void {
  command
    .description("list runs, newest first")
    .option("--status <status>", "running, waiting, completed, failed or cancelled")
    .option("--flow <name>", "only runs of this flow")
    .option("--limit <n>", "at most this many", wholeNumber)
    .action(async ({ limit, ...filter }: RunFilter) => {
      const hub = await cli.connect("to read");
      const runs = await collect(cli.out, limit, (page) => hub.runs.list({ ...filter, ...page }));
      cli.out.print(runs, () => {
        const rows = runs.map(({ id, flow, status, createdAt, steps, error }) => [
          shortId(id),
          flow,
          status,
          age(createdAt),
          error ? `${error.step}: ${error.message}` : steps.map(({ step }) => step).join(", "),
        ]);
        return rows.length === 0 ? "No runs." : table(["ID", "FLOW", "STATUS", "STARTED", "AT"], rows);
      });
    });
}
