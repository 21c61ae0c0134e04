import type { Command } from "commander";
import type { Grant } from "../../rules/types.js";
import { asPerson, wholeNumber } from "../arguments.js";
import { type CliContext, localUser } from "../context.js";
import { shortId } from "../describe.js";
import { collect } from "../listing.js";
import { table } from "../output.js";
import { describeDecisions, minuteOf } from "../rules-text.js";

export default function define(command: Command, cli: CliContext): void {
  command.description("see and revoke what approvers have allowed in advance");
  command
    .command("list", { isDefault: true })
    .description("list the grants in force, newest first")
    .option("--all", "also those that have ended")
    .option("--by <person>", "only this person's")
    .option("--kind <kind>", "only for this kind of question")
    .option("--limit <n>", "how many", wholeNumber)
    .action(async ({ all, by, kind, limit }: { all?: boolean; by?: string; kind?: string; limit?: number }) => {
      const { grants } = await cli.connect("to read");
      const found = await collect(cli.out, limit, (page) =>
        grants.list({ ...page, by, kind, status: all ? "all" : "active" }),
      );
      const rows = found.map((grant) => [
        shortId(grant.id),
        grant.by,
        standingOf(grant),
        usesOf(grant),
        grant.description,
      ]);
      cli.out.print(found, () =>
        rows.length === 0
          ? `There are no grants${all ? "" : " in force"}.`
          : table(["GRANT", "FROM", "STATUS", "USED", "ALLOWS"], rows, 200),
      );
    });

  command
    .command("show")
    .description("show a grant, and what it has decided")
    .argument("<id>", "the grant's id, or the start of it")
    .option("--limit <n>", "how many decisions", wholeNumber)
    .action(async (id: string, { limit }: { limit?: number }) => {
      const { grants } = await cli.connect("to read");
      const grant = await grants.get(id);
      const decisions = await collect(cli.out, limit, (page) => grants.decisions(grant.id, page));
      const heading = `Grant ${grant.id} from ${grant.by}: ${standingOf(grant)}, used ${usesOf(grant)}`;
      cli.out.print(
        { ...grant, decisions },
        () => `${heading}\n${grant.description}\n\n${describeDecisions(decisions)}`,
      );
    });

  command
    .command("revoke")
    .description("end a grant, in every process from the next question")
    .argument("<id>", "the grant's id, or the start of it")
    .option(...asPerson("who does it"))
    .action(async (id: string, flags: { as?: string }) => {
      const grant = await (await cli.connect()).grants.revoke(id, { by: flags.as ?? localUser() });
      cli.out.print(grant, () => `Grant ${grant.id} is revoked. What it has already decided stands.`);
    });
}

function standingOf({ status, expiresAt }: Grant): string {
  return status === "active" ? `until ${minuteOf(expiresAt)} UTC` : status === "used" ? "used up" : status;
}

function usesOf({ used, uses }: Grant): string {
  return uses === null ? String(used) : `${used} of ${uses}`;
}
