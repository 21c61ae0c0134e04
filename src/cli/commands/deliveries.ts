import type { DeliveryFilter, DeliveryRecord } from "../../delivery/delivery-table.js";
import { wholeNumber } from "../arguments.js";
import type { CliContext } from "../context.js";
import { EXIT } from "../exit-codes.js";
import type { DefineCommand } from "../main.js";
import { table } from "../output.js";

interface Flags {
  question?: string;
  channel?: string;
  person?: string;
  status?: DeliveryFilter["status"];
  limit?: number;
}

const define: DefineCommand = (command, cli) => {
  command.description("list the messages sent to people and webhooks, and send them again");
  command
    .command("list", { isDefault: true })
    .description("list messages, newest first")
    .option("--question <id>", "only those of this question")
    .option("--channel <name>", "only those on this channel")
    .option("--status <status>", "undelivered, pending, sent, failed, unreachable or skipped")
    .option("--limit <n>", "at most this many (default: 100)", wholeNumber)
    .action(async ({ question, channel, status, limit }: Flags) => {
      const hub = await cli.openToRead();
      const { items, next } = await hub.channels.deliveries({ questionId: question, channel, status, limit });
      cli.out.print(items, () => (items.length > 0 ? describe(items) : "There are no such deliveries."));
      if (next) cli.out.say("There are older ones. Raise --limit, or narrow the list.");
    });
  command
    .command("replay")
    .description("try again now what has not gone out, or send one message again")
    .argument("[id]", "one delivery, even if it was sent")
    .option("--question <id>", "only those of this question")
    .option("--channel <name>", "only those on this channel")
    .action((id: string | undefined, flags: Flags) => replay(cli, id, flags));
  command
    .command("revoke")
    .description("end email links and reply addresses")
    .option("--question <id>", "those of this question")
    .option("--person <id>", "those of this person")
    .action(async ({ question, person }: Flags) => {
      const hub = await cli.open();
      const revoked = await hub.channels.revoke({ questionId: question, person });
      cli.out.print({ revoked }, () => `Links and reply addresses revoked: ${revoked}.`);
    });
};
export default define;

async function replay(cli: CliContext, id: string | undefined, { question, channel }: Flags): Promise<void> {
  const hub = await cli.open();
  const queued = await hub.channels.replay({ id, questionId: question, channel });
  await hub.idle();
  const latest = await Promise.all(queued.map(async (one) => (await hub.channels.deliveries({ id: one.id })).items));
  const items = latest.flat();
  cli.out.print(items, () => (items.length > 0 ? describe(items) : "Nothing is waiting to go out."));
  const undelivered = items.filter(({ status }) => status !== "sent" && status !== "skipped");
  if (undelivered.some(({ attempts }) => attempts > 0)) cli.exitCode = EXIT.failed;
  else if (undelivered.length > 0) {
    cli.out.say("These are queued for a `handraise serve` or `handraise worker` that has their channel.");
    cli.exitCode = EXIT.waiting;
  }
}

function describe(items: DeliveryRecord[]): string {
  const rows = items.map(({ id, type, questionId, runId, channel, person, status, attempts, error }) => [
    id,
    type,
    questionId ?? runId ?? "",
    channel,
    person ?? "",
    status,
    String(attempts),
    error ?? "",
  ]);
  return table(["ID", "MESSAGE", "ABOUT", "CHANNEL", "PERSON", "STATUS", "TRIES", "ERROR"], rows, 120);
}
