import type { Command } from "commander";
import { counted } from "../../base/counted.js";
import { HandraiseError } from "../../base/errors.js";
import type { EraseRequest, Erasure } from "../../erasure/types.js";
import { asPerson } from "../arguments.js";
import { type CliContext, localUser } from "../context.js";
import { connectToExisting } from "../existing-store.js";

/** Commander keeps the last of a repeated flag, which here would quietly leave someone's data. */
function once(value: string, earlier: string | undefined): string {
  if (earlier === undefined) return value;
  throw new HandraiseError("invalid_input", "Erase one subject, question or run at a time.");
}

export default function define(command: Command, cli: CliContext): void {
  command
    .description("remove someone's data wherever it went, and keep who decided what and when")
    .option("--subject <name>", "all that was asked or started with this subject, such as customer:42", once)
    .option("--question <id>", "a question, and the run that it is part of", once)
    .option("--run <id>", "a run, with its parents, children and questions", once)
    .option("--dry-run", "only say what would be erased")
    .option("--vacuum", "rewrite a SQLite file however large it is, while all writers wait")
    .option("--reason <text>", "for the record, such as the request's number; it is kept")
    .option(...asPerson("who erases"))
    .action(async ({ as, ...request }: EraseRequest & { as?: string }) => {
      const hub = await connectToExisting(cli, request.dryRun ? { jobs: "none" } : {});
      const erasure = await hub.erase({ ...request, by: as ?? localUser() });
      cli.out.print(erasure, () => describe(erasure));
    });
}

function describe({ dryRun, questions, runs, withdrawn, cancelled, rows, workspaces, unreached }: Erasure): string {
  if (questions.length + runs.length === 0) {
    const none =
      "Nothing in this store has that subject. What was asked without `subjects` is erased by --question or --run.";
    return [none, ...unreached.filter((line) => line.includes("SQLite"))].join("\n");
  }
  const stopped = `${counted(withdrawn, "open question")} and ${dryRun ? "cancel" : "cancelled"} ${counted(cancelled, "run")}`;
  return [
    `${dryRun ? "Would erase" : "Erased"} ${counted(questions.length, "question")} and ${counted(runs.length, "run")}.`,
    ...(withdrawn + cancelled > 0 ? [`${dryRun ? "Would withdraw" : "Withdrew"} ${stopped}.`] : []),
    ...(dryRun ? [...runs, ...questions].map((id) => `  ${id}`) : []),
    `Rows: ${
      Object.entries(rows)
        .map(([table, count]) => `${count} of ${table}`)
        .join(", ") || "none"
    }.`,
    ...workspaces.map((folder) => `Workspace: ${folder}`),
    "Beyond its reach:",
    ...unreached.map((line) => `- ${line}`),
  ].join("\n");
}
