import type { Command } from "commander";
import type { QuestionFilter } from "../../questions/types.js";
import { wholeNumber } from "../arguments.js";
import type { CliContext } from "../context.js";
import { age, shortId } from "../describe.js";
import { collect } from "../listing.js";
import { table } from "../output.js";

type Flags = Pick<QuestionFilter, "status" | "kind" | "priority" | "search" | "order" | "limit"> & {
  all?: boolean;
  run?: string;
  for?: string;
};

export default function define(command: Command, cli: CliContext): void {
  command
    .description("list questions; by default the open ones, oldest first")
    .option("--status <status>", "open, decided, expired, withdrawn, settled or all")
    .option("--all", "the same as --status all")
    .option("--kind <kind>", "only this kind, such as flow/step")
    .option("--run <id>", "only those of this run")
    .option("--for <person>", "only those that this person may answer")
    .option("--priority <priority>", "low, normal, high or urgent")
    .option("--search <text>", "words in the message, the content or an id")
    .option("--order <order>", "oldest, newest, urgent or settled")
    .option("--limit <n>", "at most this many", wholeNumber)
    .action(async ({ all, run, for: person, limit, ...flags }: Flags) => {
      const hub = await cli.connect("to read");
      const filter = { ...flags, status: all ? "all" : flags.status, runId: run, answerableBy: person } as const;
      const questions = await collect(cli.out, limit, (page) => hub.questions.list({ ...filter, ...page }));
      cli.out.print(questions, () => {
        const rows = questions.map(({ id, status, decision, createdAt, kind, assignees, message }) => [
          shortId(id),
          decision?.outcome ?? status,
          age(createdAt),
          kind ?? "",
          assignees.join(", "),
          message,
        ]);
        return rows.length === 0 ? "No questions." : table(["ID", "STATUS", "ASKED", "KIND", "FOR", "MESSAGE"], rows);
      });
    });
}
