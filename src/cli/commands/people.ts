import type { Command } from "commander";
import { formatDuration } from "../../base/duration.js";
import { HandraiseError } from "../../base/errors.js";
import { readText } from "../../documents/read-text.js";
import { readLeave, readList, readNumber, readSkills } from "../../people/import/cells.js";
import type { Deactivation, People, Person, PersonInput, TrackRecord } from "../../people/types.js";
import { asPerson, repeated } from "../arguments.js";
import { type CliContext, localUser } from "../context.js";
import type { DefineCommand } from "../main.js";
import { table } from "../output.js";
import { describePerson, describeSkills } from "../routing-text.js";

type TextFlag =
  "name" | "email" | "slack" | "channels" | "groups" | "skills" | "timeZone" | "hours" | "leave" | "deputy";
type ProfileFlags = Partial<Record<TextFlag | "maxOpen" | "perHour", string>> & { contact?: string[] };

const define: DefineCommand = (command, cli) => {
  const { out } = cli;
  const toChange = async (): Promise<People> => (await cli.open()).people;
  command.description("manage the people who can be asked");

  command
    .command("list", { isDefault: true })
    .description("list people")
    .option("--group <name>", "only members of this group")
    .option("--skill <name>", "only those who declare this skill")
    .option("--all", "deactivated people too")
    .action(async (filter: { group?: string; skill?: string; all?: boolean }) => {
      const people = await (await cli.openToRead()).people.list(filter);
      out.print(people, () =>
        people.length > 0 ? listOf(people) : "Nobody. Add people with `handraise people add` or `import`.",
      );
    });

  command
    .command("show <id>")
    .description("show a person and their track record")
    .action(async (id: string) => {
      const { people } = await cli.openToRead();
      const [person, trackRecord] = [await people.get(id), await people.trackRecord(id)];
      out.print({ ...person, trackRecord }, () => `${describePerson(person)}\n\n${describeRecord(trackRecord)}`);
    });

  withProfileFlags(command.command("add <id>").description("add a person")).action(
    async (id: string, flags: ProfileFlags) => {
      const people = await toChange();
      if (await people.find(id)) {
        throw new HandraiseError(
          "invalid_input",
          `"${id}" is on the roster already. Change them with \`handraise people edit\`.`,
        );
      }
      show(cli, await people.put(inputOf(id, flags, undefined), { by: localUser() }));
    },
  );

  withProfileFlags(
    command.command("edit <id>").description('change the given fields of a person; "" clears one'),
  ).action(async (id: string, flags: ProfileFlags) => {
    const people = await toChange();
    show(cli, await people.put(inputOf(id, flags, await people.get(id)), { by: localUser() }));
  });

  command
    .command("invite <id>")
    .description("give a one-time code with which a person links their Telegram or Teams account")
    .option("--channel <name>", "the channel, if more than one can be linked")
    .action(async (id: string, { channel }: { channel?: string }) => {
      const invitation = await (await cli.open()).channels.invite(id, { channel });
      out.print(invitation, () => [invitation.url, invitation.instructions].filter(Boolean).join("\n"));
      out.say(
        `Whoever uses the code can answer as ${id}. It works once, for 15 minutes, while \`handraise serve\` runs.`,
      );
    });

  command
    .command("deactivate <id>")
    .description("stop asking a person, and move their open questions")
    .action(async (id: string) => {
      const result = await (await toChange()).deactivate(id, { by: localUser() });
      out.print(result, () => withMoves(`${id} is deactivated.`, result));
    });

  command
    .command("delete <id>")
    .description("deactivate a person, and delete all of them but their id beside what they did")
    .action(async (id: string) => {
      const result = await (await toChange()).delete(id, { by: localUser() });
      out.print(result, () => withMoves(`${id} is deleted.`, result));
    });

  command
    .command("activate <id>")
    .description("bring a deactivated person back")
    .action(async (id: string) => {
      const people = await toChange();
      show(cli, await people.put({ id: (await people.get(id)).id, active: true }, { by: localUser() }));
    });

  command
    .command("import <file>")
    .description("add and update people from a CSV, JSON or YAML file: all of it, or none")
    .option("--dry-run", "check the file and change nothing")
    .action(async (file: string, { dryRun }: { dryRun?: boolean }) => {
      const { MAX_ROSTER_BYTES, refuseSpreadsheet } = await import("../../people/import/read-roster.js");
      refuseSpreadsheet(file);
      const text = await cli.readingUserFile(
        (async () => readText(file, { maxBytes: MAX_ROSTER_BYTES, code: "invalid_input" }))(),
      );
      const { people } = await (dryRun ? cli.openToRead() : cli.open());
      const result = await people.import(text, { name: file, dryRun, by: localUser() });
      const { added, updated, ignoredColumns } = result;
      if (ignoredColumns.length > 0) {
        out.say(`Ignored: ${ignoredColumns.join(", ")}. A column of levels of one skill is headed skill:NAME.`);
      }
      out.print(
        result,
        () =>
          `${dryRun ? "Would add" : "Added"} ${added.length}, and ${dryRun ? "update" : "updated"} ${updated.length}.`,
      );
    });

  command
    .command("verdict <question> <right|wrong>")
    .description("say whether a decision turned out right, for the track record")
    .option("--note <text>", "why")
    .option(...asPerson("who says so"))
    .action(
      async (question: string, verdict: string, { note, as: by = localUser() }: { note?: string; as?: string }) => {
        if (verdict !== "right" && verdict !== "wrong")
          throw new HandraiseError("invalid_input", "The verdict must be right or wrong.");
        const correct = verdict === "right";
        await (await toChange()).verdict(question, { correct, by, note });
        out.print({ question, correct }, () => `The decision is on record as ${verdict}.`);
      },
    );
};
export default define;

function withProfileFlags(command: Command): Command {
  return command
    .option("--name <name>", "their full name")
    .option("--email <address>", "their email address")
    .option("--slack <id>", "their Slack member id")
    .option("--contact <type=address>", "their address on another type of channel (repeatable)", repeated)
    .option("--channels <list>", "the preferred channel, then its fallbacks")
    .option("--groups <list>", "such as support,finance")
    .option("--skills <list>", "such as billing:0.9,legal")
    .option("--time-zone <name>", "such as Europe/Paris (default: UTC)")
    .option("--hours <hours>", 'such as "mon-fri 09:00-17:00" (default: always)')
    .option("--leave <spans>", "such as 2030-08-01..2030-08-14")
    .option("--deputy <id>", "who stands in during leave")
    .option("--max-open <n>", "the most questions open with them at once")
    .option("--per-hour <n>", "the most questions sent to them in an hour");
}

function inputOf(id: string, flags: ProfileFlags, before: Person | undefined): PersonInput {
  const read = <T>(flag: string | undefined, reader: (text: string) => T): T | undefined =>
    flag === undefined ? undefined : reader(flag);
  const orNull = (text: string): string | null => text || null;
  const limit = (flag: string | undefined, kept: number | undefined): number | undefined =>
    flag === undefined ? kept : flag === "" ? undefined : readNumber(flag);
  const others = (flags.contact ?? []).map((pair) => {
    const [, type, address] = /^([^=]+)=(.*)$/.exec(pair) ?? [];
    if (type === undefined) throw new HandraiseError("invalid_input", `--contact takes TYPE=ADDRESS, not "${pair}".`);
    return [type, address];
  });
  const given = [["email", flags.email], ["slack", flags.slack], ...others].filter(
    ([, address]) => address !== undefined,
  );
  const contacts = Object.entries<string>({ ...before?.contacts, ...Object.fromEntries(given) });
  return {
    id,
    name: read(flags.name, orNull),
    contacts: Object.fromEntries(contacts.filter(([, address]) => address !== "")),
    channels: read(flags.channels, readList),
    groups: read(flags.groups, readList),
    skills: read(flags.skills, readSkills),
    timeZone: read(flags.timeZone, (name) => name || "UTC"),
    hours: read(flags.hours, orNull),
    leave: read(flags.leave, readLeave),
    deputy: read(flags.deputy, orNull),
    limits: { open: limit(flags.maxOpen, before?.limits.open), perHour: limit(flags.perHour, before?.limits.perHour) },
  };
}

function show({ out }: CliContext, person: Person): void {
  out.print(person, () => describePerson(person));
}

function listOf(people: readonly Person[]): string {
  const rows = people.map((person) => [
    person.active ? person.id : `${person.id} (deactivated)`,
    person.name ?? "",
    person.groups.join(", "),
    describeSkills(person),
    person.hours ? `${person.hours} ${person.timeZone}` : "",
  ]);
  return table(["ID", "NAME", "GROUPS", "SKILLS", "HOURS"], rows);
}

function withMoves(done: string, { moved }: Pick<Deactivation, "moved">): string {
  return [done, ...moved.map(({ question, to }) => `${question} is now with ${to.join(", ") || "nobody"}.`)].join("\n");
}

function describeRecord({ answered, right, wrong, meanResponseMs, topics }: TrackRecord): string {
  const speed = meanResponseMs === null ? "" : `, in ${formatDuration(meanResponseMs)} on average`;
  const rows = Object.entries(topics).map(([topic, of]) => [topic, ...[of.answered, of.right, of.wrong].map(String)]);
  const summary = `Answered ${answered}${speed}. Judged right ${right}, wrong ${wrong}.`;
  return rows.length > 0 ? `${summary}\n${table(["TOPIC", "ANSWERED", "RIGHT", "WRONG"], rows)}` : summary;
}
