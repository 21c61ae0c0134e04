import type { Command } from "commander";
import type { AutopilotMode, AutopilotStatus } from "../../learning/autopilot/types.js";
import { asPerson } from "../arguments.js";
import { type CliContext, localUser } from "../context.js";
import { table } from "../output.js";

const SWITCHES: Record<AutopilotMode, string> = {
  off: "stop deciding and learning, at once and in every process",
  shadow: "keep learning and keep score, but leave every question to people",
  on: "lift an earlier off or shadow",
};

export default function define(command: Command, cli: CliContext): void {
  command.description("see what autopilot decides, or switch it");
  command
    .command("status", { isDefault: true })
    .description("show each kind's mode, evidence and audits")
    .argument("[kind]", "only this kind of question")
    .action(async (kind?: string) => {
      const kinds = await (await cli.openToRead()).autopilot.status(kind);
      cli.out.print(kinds, () => describe(kinds));
    });

  for (const mode of ["off", "shadow", "on"] as const) {
    command
      .command(mode)
      .description(SWITCHES[mode])
      .argument("[kind]", "only this kind of question (default: the switch for all kinds)")
      .option(...asPerson("who does it"))
      .action(async (kind: string | undefined, flags: { as?: string }) => {
        const { autopilot } = await cli.open();
        await autopilot.setMode(mode, { kind, by: flags.as ?? localUser() });
        const kinds = await autopilot.status().then((all) => all.filter((one) => one.kind === (kind ?? one.kind)));
        const subject = kind === undefined ? "all kinds" : `"${kind}"`;
        cli.out.print(kinds, () => `The switch for ${subject} is now ${mode}.\n${describe(kinds)}`);
        if (kind !== undefined && (kinds[0]?.maxError ?? null) === null) {
          cli.out.say(`No question of the kind "${kind}" has used autopilot yet. Check the spelling.`);
        }
        if (mode === "on" && kinds.some((one) => one.mode !== "on")) {
          cli.out.say("A kind stays off or in shadow while its own switch, the one for all, or its questions say so.");
        }
      });
  }

  command
    .command("reset")
    .description("forget all that was learned about a kind, as after a change of policy")
    .argument("<kind>", "the kind of question")
    .option(...asPerson("who does it"))
    .action(async (kind: string, flags: { as?: string }) => {
      const { autopilot } = await cli.open();
      await autopilot.reset(kind, { by: flags.as ?? localUser() });
      cli.out.print(await autopilot.status(kind), () => `Autopilot has forgotten "${kind}", and starts again.`);
    });
}

function describe(kinds: readonly AutopilotStatus[]): string {
  if (kinds.length === 0) return "No question has used autopilot yet.";
  const percent = (share: number | null): string => (share === null ? "-" : `${Number((100 * share).toFixed(1))}%`);
  const rows = kinds.map((one) => [
    one.kind,
    one.mode,
    one.state.replace("_", " "),
    percent(one.maxError),
    percent(one.estimatedError),
    percent(one.coverage),
    ...[one.learned, one.decided, one.audited, one.overruled].map(String),
  ]);
  const header = ["KIND", "MODE", "STATE", "CEILING", "ERROR", "COVERS", "LEARNED", "DECIDED", "AUDITED", "OVERRULED"];
  const notes = kinds.flatMap(({ kind, steppedBackAt, markedWrong, outcomes }) => [
    ...outcomes.map(
      ({ outcome, maxError, estimatedError, coverage }) =>
        `"${outcome}" in "${kind}": ceiling ${percent(maxError)}, error ${percent(estimatedError)}, covers ${percent(coverage)}.`,
    ),
    steppedBackAt !== null &&
      `It stepped back from "${kind}" at ${steppedBackAt}: ${markedWrong > 0 ? `people marked ${markedWrong} of its decisions wrong` : "people's decisions had changed"}.`,
  ]);
  return [table(header, rows), ...notes.filter(Boolean)].join("\n");
}
