import { Argument, type Command } from "commander";
import type { OversightFilter, OversightStatus } from "../../rules/types.js";
import { asPerson, wholeNumber } from "../arguments.js";
import { type CliContext, localUser } from "../context.js";
import { collect } from "../listing.js";
import { table } from "../output.js";
import { describeDecisions, minuteOf } from "../rules-text.js";

export default function define(command: Command, cli: CliContext): void {
  command.description("review what was decided without a person, or send everything back to people");
  command
    .command("status", { isDefault: true })
    .description("show the switch, and how each source and rule has done")
    .action(async () => {
      const status = await (await cli.connect("to read")).oversight.status();
      cli.out.print(status, () => describe(status));
    });

  command
    .command("list")
    .description("list all that was decided without a person, newest first")
    .option("--source <source>", "rule, grant, autopilot or default")
    .option("--kind <kind>", "only this kind of question")
    .option("--rule <name>", "only this rule's")
    .option("--grant <id>", "only this grant's")
    .option("--by <person>", "only those under this person's grants")
    .option("--verdict <verdict>", "right, wrong, or none for those not marked")
    .option("--limit <n>", "how many", wholeNumber)
    .action(async ({ limit, ...filter }: OversightFilter) => {
      const { oversight } = await cli.connect("to read");
      const decisions = await collect(cli.out, limit, (page) => oversight.list({ ...filter, ...page }));
      cli.out.print(decisions, () => describeDecisions(decisions));
    });

  command
    .command("mark")
    .description("say whether such a decision was right; it is not undone")
    .argument("<id>", "the question's id, or the start of it")
    .addArgument(new Argument("<verdict>").choices(["right", "wrong"]))
    .option("--note <text>", "why")
    .option(...asPerson("who says so"))
    .action(async (id: string, verdict: "right" | "wrong", { note, as }: { note?: string; as?: string }) => {
      const decision = await (await cli.connect()).oversight.mark(id, { verdict, note, by: as ?? localUser() });
      cli.out.print(decision, () => `The decision on question ${decision.questionId} is marked ${verdict}.`);
    });

  command
    .command("pause")
    .description("send everything back to people: no rule allows, and no grant or autopilot decides")
    .option("--reason <text>", "why")
    .option(...asPerson("who does it"))
    .action(async ({ reason, as }: { reason?: string; as?: string }) => {
      const status = await (await cli.connect()).oversight.pause({ reason, by: as ?? localUser() });
      cli.out.print(status, () => describeSwitch(status));
    });

  command
    .command("resume")
    .description("let rules, grants and autopilot decide again")
    .option(...asPerson("who does it"))
    .action(async ({ as }: { as?: string }) => {
      const status = await (await cli.connect()).oversight.resume({ by: as ?? localUser() });
      cli.out.print(status, () => describeSwitch(status));
    });
}

function describeSwitch({ paused }: OversightStatus): string {
  if (!paused) return "Rules, grants and autopilot may decide.";
  const { by, at, reason } = paused;
  const since = `Paused${by ? ` by ${by}` : ""} at ${minuteOf(at)} UTC${reason ? ` (${reason})` : ""}`;
  return `${since}. Refusals still hold, and all else goes to people.`;
}

function describe(status: OversightStatus): string {
  const sources = status.sources.map(({ source, decided, right, wrong }) => [
    source,
    ...[decided, right, wrong].map(String),
  ]);
  const rules = status.rules.map(({ rule, action, decided, checked, disagreed, disputed }) => [
    rule,
    action,
    ...[decided, checked, disagreed].map(String),
    disputed ? "people have started to disagree" : "",
  ]);
  return [
    `${describeSwitch(status)}\nInterruptions saved: ${status.interruptionsSaved}`,
    table(["SOURCE", "DECIDED", "RIGHT", "WRONG"], sources),
    ...(rules.length > 0 ? [table(["RULE", "ACTION", "DECIDED", "CHECKED", "DISAGREED", ""], rules)] : []),
  ].join("\n\n");
}
