import type { Command } from "commander";
import { counted } from "../../base/counted.js";
import type { Verification } from "../../hub/audit.js";
import type { CliContext } from "../context.js";
import { connectToExisting } from "../existing-store.js";
import { EXIT } from "../exit-codes.js";

const MOST_BYTES = 32 * 1024 * 1024;

export default function define(command: Command, cli: CliContext): void {
  command.description("prove that the audit log and the decisions are as they were written");
  command
    .command("checkpoint")
    .description("print one line that vouches for the log so far, to keep somewhere else")
    .action(async () => {
      const checkpoint = await (await connectToExisting(cli, { jobs: "none" })).audit.checkpoint();
      cli.out.print({ checkpoint }, () => checkpoint);
    });
  command
    .command("verify")
    .description("exit 1 at the first event that was changed, removed or inserted, or question that differs from them")
    .option("--against <file>", "checkpoints, one on each line, which catch a rewritten or shortened log")
    .action(async ({ against: file }: { against?: string }) => {
      const against = file === undefined ? undefined : await cli.readingUserFile(readCheckpoints(file));
      const result = await (await connectToExisting(cli, { jobs: "none" })).audit.verify({ against });
      cli.out.print(result, () => result.problem?.message ?? describe(result));
      if (!result.ok) cli.exitCode = EXIT.failed;
    });
}

async function readCheckpoints(file: string): Promise<string> {
  const { readText } = await import("../../documents/read-text.js");
  return readText(file, { maxBytes: MOST_BYTES, code: "invalid_input" });
}

function describe({ events, questions, checkpoints, erased, pruned, unsealed }: Verification): string {
  return [
    `Everything fits: ${counted(events, "event")}, ${counted(questions, "question")} and ${counted(checkpoints, "checkpoint")}.`,
    erased > 0 && `Recorded erasures took the details of ${counted(erased, "event")}.`,
    pruned > 0 && `Recorded pruning removed ${counted(pruned, "event")}.`,
    unsealed > 0 && `Not sealed yet: ${counted(unsealed, "event")}.`,
    checkpoints === 0 && "Without --against, a log that was rewritten or shortened together with its seals would pass.",
  ]
    .filter(Boolean)
    .join("\n");
}
