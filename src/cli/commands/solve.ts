import { fileURLToPath } from "node:url";
import { InvalidArgumentError } from "commander";
import type { Solution, SolveOptions } from "../../agents/solve/types.js";
import { HandraiseError } from "../../base/errors.js";
import { toText } from "../../base/values.js";
import { loadFlow } from "../../formats/load.js";
import type { Run } from "../../runs/types.js";
import { asPerson, json, repeated, wholeNumber } from "../arguments.js";
import { type AudienceFlags, audienceOf, withAudienceFlags } from "../audience.js";
import { type CliContext, localUser } from "../context.js";
import { EXIT } from "../exit-codes.js";
import type { DefineCommand } from "../main.js";
import { Prompter } from "../prompter.js";

interface Flags extends AudienceFlags, Pick<SolveOptions, "kind" | "deadline" | "minConfidence" | "agree"> {
  context?: unknown;
  risk?: string[];
  as?: string;
  wait: boolean;
}

const define: DefineCommand = (command, cli) => {
  withAudienceFlags(
    command.description("have the model attempt a task, and ask the best person if it meets a challenge"),
  )
    .argument("<task>", "what is to be done")
    .option("--context <json>", "facts that go with the task", json)
    .option("--kind <kind>", "the name under which its lessons are kept (default: solve/task)")
    .option("--min-confidence <share>", "ask when the model is less sure than this (default: 0.7)", fraction)
    .option("--agree <n>", "how many attempts must give the same result (default: 1)", wholeNumber)
    .option("--risk <words>", "ask first if the task has these words (repeatable)", repeated)
    .option("--deadline <duration>", "when a question expires, such as 4h")
    .option(...asPerson("who answers in this terminal"))
    .option("--no-wait", "ask nothing in this terminal, and exit 3 if a person is needed")
    .action(async (task: string, flags: Flags) => {
      const { context, kind, topic, tags, priority, deadline, minConfidence, agree, risk: risks } = flags;
      const person = flags.as ?? localUser();
      if (task.trim() === "") throw new HandraiseError("invalid_input", "The task is blank. Say what is to be done.");
      const hub = await cli.open();
      const isAlone = !flags.to && !flags.skills && (await hub.people.list({ all: true })).length === 0;
      const to = isAlone ? person : await audienceOf(flags, hub.people);
      const options = { to, kind, topic, tags, priority, deadline, minConfidence, agree, risks };
      (await import("../../agents/solve/options.js")).checkSolve(options);

      const flow = await loadFlow(fileURLToPath(new URL("../solve-flow.js", import.meta.url)));
      const prompter = new Prompter(cli, hub, person);
      const { id } = await hub.start(flow, { task, context, options }, { wait: false });
      const run = await (flags.wait ? prompter.runInteractively(id) : prompter.advance(id));
      if (run.status === "completed") return report(cli, run as Run<Solution>);
      for (const { person, reasons } of run.questions.flatMap(({ assignments }) => assignments)) {
        cli.out.say(`Asked ${person}: ${reasons.join("; ")}.`);
      }
      prompter.report(run);
    });
};
export default define;

function report(cli: CliContext, run: Run<Solution>): void {
  const { status, result, by, help } = run.output as Solution;
  const helpers = [...new Set(help.flatMap((each) => each.by ?? []))].join(" and ");
  const how =
    by === "person"
      ? `Taken over by ${help.at(-1)?.by}.`
      : helpers
        ? `Solved with help from ${helpers}.`
        : "Solved alone.";
  cli.out.say(status === "solved" ? how : `Not solved: ${status}.`);
  cli.out.print(run, () => (status === "solved" ? toText(result) : ""));
  if (status !== "solved") cli.exitCode = EXIT.failed;
}

function fraction(value: string): number {
  if (/^(0?\.\d+|[01](\.0+)?)$/.test(value)) return Number(value);
  throw new InvalidArgumentError("It must be a number from 0 to 1.");
}
