import type { Command } from "commander";
import { counted } from "../../base/counted.js";
import type { Verification } from "../../hub/audit.js";
import type { HubApi } from "../../hub/types.js";
import { namedTenants } from "../../store/audit-log.js";
import { tenantsIn } from "../../store/proof/checkpoints.js";
import type { CliContext } from "../context.js";
import { connectToExisting } from "../existing-store.js";
import { EXIT } from "../exit-codes.js";
import { openStoreWithoutHub } from "../store-access.js";

const MOST_BYTES = 32 * 1024 * 1024;

export default function define(command: Command, cli: CliContext): void {
  command.description("prove that the audit log and the decisions are as they were written");
  command
    .command("checkpoint")
    .description("print one line for each tenant that vouches for its log so far, to keep somewhere else")
    .action(async () => {
      const lines: string[] = [];
      for await (const [, hub] of eachTenant(cli)) lines.push(await hub.audit.checkpoint());
      const checkpoint = lines.join("\n");
      cli.out.print({ checkpoint }, () => checkpoint);
    });
  command
    .command("verify")
    .description("exit 1 at the first event that was changed, removed or inserted, or question that differs from them")
    .option("--against <file>", "checkpoints, one on each line, which catch a rewritten or shortened log")
    .action(async ({ against: file }: { against?: string }) => {
      const results = await verify(cli, file === undefined ? file : await cli.readingUserFile(readCheckpoints(file)));
      const ok = results.every((result) => result.ok);
      const textOf = (result: Verification): string => result.problem?.message ?? describe(result);
      const [only, ...others] = results;
      if (only && others.length === 0) cli.out.print(only, () => textOf(only));
      else {
        const lines = results.map((result) => `${result.tenant ?? "(default)"}: ${textOf(result).split("\n")[0]}`);
        cli.out.print({ ok, tenants: results }, () => lines.join("\n"));
      }
      if (!ok) cli.exitCode = EXIT.failed;
    });
}

function isForOneTenant(cli: CliContext): boolean {
  return cli.server !== undefined || cli.flags.tenant !== undefined;
}

/** Unless a flag or a credential names one tenant: the default one, those in the store, and the `others`. */
async function* eachTenant(
  cli: CliContext,
  others: Iterable<string | undefined> = [],
): AsyncGenerator<[name: string | undefined, hub: HubApi]> {
  if (isForOneTenant(cli)) return yield [cli.flags.tenant, await connectToExisting(cli, { jobs: "none" })];
  const names = await namedTenants(await openStoreWithoutHub(cli));
  const hub = await cli.open({ jobs: "none" });
  for (const name of new Set([undefined, ...names, ...others])) yield [name, name ? hub.tenant(name) : hub];
}

/** A tenant that has a checkpoint is verified even if nothing of it is left. One may also be newer than the file. */
async function verify(
  cli: CliContext,
  against: string | undefined,
): Promise<Array<Verification & { tenant?: string }>> {
  const vouchedFor = new Set(tenantsIn(against ?? ""));
  const results: Array<Verification & { tenant?: string }> = [];
  for await (const [tenant, hub] of eachTenant(cli, vouchedFor)) {
    // A file without any checkpoint is passed on, to be refused.
    const isNewer = vouchedFor.size > 0 && !vouchedFor.has(tenant) && !isForOneTenant(cli);
    results.push({ tenant, ...(await hub.audit.verify(isNewer ? {} : { against })) });
  }
  return results;
}

async function readCheckpoints(file: string): Promise<string> {
  const { readText } = await import("../../documents/read-text.js");
  return readText(file, { maxBytes: MOST_BYTES, code: "invalid_input" });
}

function describe({ events, questions, checkpoints, erased, pruned, unsealed }: Verification): string {
  return [
    `Everything fits: ${counted(events, "event")}, ${counted(questions, "question")} and ${counted(checkpoints, "checkpoint")}.`,
    erased > 0 && `Recorded erasures took the details of ${counted(erased, "event")}.`,
    pruned > 0 && `Recorded pruning removed ${counted(pruned, "event")}.`,
    unsealed > 0 && `Not sealed yet: ${counted(unsealed, "event")}.`,
    checkpoints === 0 && "Without --against, a log that was rewritten or shortened together with its seals would pass.",
  ]
    .filter(Boolean)
    .join("\n");
}
