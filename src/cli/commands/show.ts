import type { Command } from "commander";
import { renderQuestion } from "../../channels/terminal/render.js";
import type { HubApi } from "../../hub/types.js";
import { asPerson } from "../arguments.js";
import { type CliContext, localUser } from "../context.js";
import { describeHistory, describeResult, describeRun } from "../describe.js";
import { table } from "../output.js";

interface Flags {
  reveal?: boolean;
  as?: string;
}

export default function define(command: Command, cli: CliContext): void {
  command
    .description("show a question or a run, with its history")
    .argument("<id>", "its id, or the start of it")
    .option("--reveal", "show a question's sensitive fields; this goes on record")
    .option(...asPerson("who reveals"))
    .action(async (id: string, flags: Flags) => {
      const hub = await cli.connect("to read");
      await (id.startsWith("r") ? showRun(cli, hub, id) : showQuestion(cli, hub, id, flags));
    });
}

async function showRun({ out }: CliContext, hub: HubApi, id: string): Promise<void> {
  const run = await hub.runs.get(id);
  const history = await hub.runs.history(run.id);
  out.print({ ...run, history }, () => `${describeRun(run)}\n\n${describeHistory(history)}`);
}

async function showQuestion({ out }: CliContext, hub: HubApi, id: string, { reveal, as }: Flags): Promise<void> {
  const question = await (reveal ? hub.questions.reveal(id, { by: as ?? localUser() }) : hub.questions.get(id));
  const history = await hub.questions.history(question.id);
  const deliveries = await hub.questions.deliveries(question.id);
  out.print({ ...question, history, deliveries }, () => {
    const sent = deliveries.map(({ type, channel, person, status, attempts, nextAttemptAt, error }) => [
      type,
      channel,
      person ?? "",
      status === "pending" && nextAttemptAt ? `pending until ${nextAttemptAt}` : status,
      String(attempts),
      error ?? "",
    ]);
    const parts = [
      renderQuestion(question),
      describeResult(question),
      ...(sent.length > 0 ? [table(["MESSAGE", "CHANNEL", "TO", "DELIVERY", "TRIES", ""], sent, 120)] : []),
      describeHistory(history),
    ];
    return parts.join("\n\n");
  });
}
