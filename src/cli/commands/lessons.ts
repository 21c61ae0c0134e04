import type { Command } from "commander";
import { describeEffect } from "../../learning/lessons/effect.js";
import type { Lesson, LessonFilter } from "../../learning/lessons/types.js";
import { asPerson, repeated, wholeNumber } from "../arguments.js";
import { type CliContext, localUser } from "../context.js";
import { shortId } from "../describe.js";
import { collect } from "../listing.js";
import { table } from "../output.js";

const AS = asPerson("who does it");
const ID = ["<id>", "its id, or the start of it"] as const;
const CHANGES = {
  accept: "put a proposed lesson to use",
  retire: "take a lesson out of use, or discard a proposed one",
  restore: "put a retired or superseded lesson back in use",
} as const;

export default function define(command: Command, cli: CliContext): void {
  command.description("list, add, edit, accept, retire, restore, delete and recall lessons");
  defineReading(command, cli);
  defineChanging(command, cli);
}

function defineReading(command: Command, cli: CliContext): void {
  const { out } = cli;
  command
    .command("list", { isDefault: true })
    .description("list lessons, oldest first")
    .option("--kind <kind>", "only those that apply to this kind of question")
    .option("--status <status>", "active, proposed, superseded, retired or all (default: active and proposed)")
    .option("--search <text>", "only those that contain this")
    .option("--limit <n>", "at most this many", wholeNumber)
    .action(async ({ limit, ...filter }: LessonFilter) => {
      const { lessons } = await cli.openToRead();
      const items = await collect(out, limit, (page) => lessons.list({ ...filter, ...page }));
      out.print(items, () => tabulate(items));
    });
  command
    .command("show")
    .description("show a lesson and where it came from")
    .argument(...ID)
    .action(async (id: string) => {
      const lesson = await (await cli.openToRead()).lessons.get(id);
      out.print(lesson, () => describe(lesson));
    });
  command
    .command("recall")
    .description("print the lessons that matter most to a text, one a line")
    .argument("[query]", "a draft or a task")
    .option("--kind <kind>", "the kind of question (repeatable; without it, only lessons for every kind)", repeated)
    .option("--source <source>", "only those that a gate with this learn.source gets")
    .option("--limit <n>", "at most this many (default: 10)", wholeNumber)
    .action(async (query: string | undefined, options: { kind?: string[]; source?: string; limit?: number }) => {
      const items = await (await cli.openToRead()).lessons.recall({ ...options, query });
      out.print(items, () => items.map(({ text }) => text.replace(/\s+/g, " ")).join("\n"));
    });
}

function defineChanging(command: Command, cli: CliContext): void {
  const print = (lesson: Lesson): void => cli.out.print(lesson, () => describe(lesson));
  command
    .command("add")
    .description("add a lesson")
    .argument("<text>", "the rule, as one instruction")
    .option("--kind <kind>", "the kind of question, such as FLOW/STEP (default: every kind)")
    .option("--source <source>", "only for gates with this learn.source")
    .option("--replaces <id>", "a lesson that it supersedes (repeatable)", repeated)
    .option(...AS)
    .action(async (text: string, { as, ...options }: { as?: string; kind?: string; replaces?: string[] }) => {
      print(await (await cli.open()).lessons.add({ ...options, text, by: as ?? localUser() }));
    });
  command
    .command("edit")
    .description("change a lesson's text or kind")
    .argument(...ID)
    .argument("[text]", "the new text")
    .option("--kind <kind>", "the new kind")
    .option("--no-kind", "make it apply to every kind")
    .option(...AS)
    .action(async (id: string, text: string | undefined, { kind, as }: { kind?: string | false; as?: string }) => {
      const edit = { text, kind: kind === false ? null : kind, by: as ?? localUser() };
      print(await (await cli.open()).lessons.edit(id, edit));
    });
  command
    .command("delete")
    .description("delete a lesson for good, with its text in the questions that quote it")
    .argument(...ID)
    .option(...AS)
    .action(async (start: string, { as }: { as?: string }) => {
      const { lessons } = await cli.open();
      const { id } = await lessons.get(start);
      await lessons.delete(id, { by: as ?? localUser() });
      cli.out.print({ id }, () => `Lesson ${id} is deleted.`);
    });
  for (const name of Object.keys(CHANGES) as Array<keyof typeof CHANGES>) {
    command
      .command(name)
      .description(CHANGES[name])
      .argument(...ID)
      .option(...AS)
      .action(async (id: string, { as }: { as?: string }) => {
        print(await (await cli.open()).lessons[name](id, { by: as ?? localUser() }));
      });
  }
}

function tabulate(lessons: readonly Lesson[]): string {
  if (lessons.length === 0) return "No lessons.";
  const rows = lessons.map(({ id, status, kind, origins, effect, form, text }) => [
    shortId(id),
    status,
    kind ?? "(every)",
    ...[origins.length, effect.applied, effect.correctedAgain].map(String),
    form === "note" ? `note: ${text}` : text,
  ]);
  return table(["ID", "STATUS", "KIND", "GIVEN", "APPLIED", "AGAIN", "LESSON"], rows, 100);
}

function describe({ id, form, status, kind, source, text, origins, effect, replaces, supersededBy }: Lesson): string {
  const scope = `${kind ?? "every kind"}${source === null ? "" : `, source ${source}`}`;
  const given = origins.map(
    ({ at, by, questionId }) =>
      `${questionId ? `From question ${questionId}` : "Added"}${by ? ` by ${by}` : ""} at ${at}`,
  );
  return [
    `${form === "note" ? "Note" : "Lesson"} ${id} is ${status}, for ${scope}:`,
    text.replace(/^/gm, "  "),
    ...given,
    ...(form === "rule" ? [describeEffect(effect)] : []),
    ...replaces.map((older) => `${status === "proposed" ? "Would supersede" : "Supersedes"} ${older}`),
    ...(supersededBy ? [`Superseded by ${supersededBy}`] : []),
  ].join("\n");
}
