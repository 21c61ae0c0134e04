import type { Command } from "commander";
import { counted } from "../../base/counted.js";
import type { Verification } from "../../hub/audit.js";
import type { Hub } from "../../hub/types.js";
import { namedTenants } from "../../store/audit-log.js";
import { tenantsIn } from "../../store/proof/checkpoints.js";
import type { CliContext } from "../context.js";
import { connectToExisting } from "../existing-store.js";
import { EXIT } from "../exit-codes.js";
import { openStoreWithoutHub } from "../store-access.js";

const MOST_BYTES = 32 * 1024 * 1024;
const ALL_TENANTS = ["--all-tenants", "do this for every tenant, and not only the default one"] as const;

export default function define(command: Command, cli: CliContext): void {
  command.description("prove that the audit log and the decisions are as they were written");
  command
    .command("checkpoint")
    .description("print one line that vouches for the log so far, to keep somewhere else")
    .option(...ALL_TENANTS)
    .action(async ({ allTenants }: { allTenants?: boolean }) => {
      if (allTenants) {
        const checkpoints: string[] = [];
        for await (const [, hub] of eachTenant(cli)) checkpoints.push(await hub.audit.checkpoint());
        return cli.out.print({ checkpoints }, () => checkpoints.join("\n"));
      }
      const checkpoint = await (await connectToExisting(cli, { jobs: "none" })).audit.checkpoint();
      cli.out.print({ checkpoint }, () => checkpoint);
    });
  command
    .command("verify")
    .description("exit 1 at the first event that was changed, removed or inserted, or question that differs from them")
    .option("--against <file>", "checkpoints, one on each line, which catch a rewritten or shortened log")
    .option(...ALL_TENANTS)
    .action(async ({ against: file, allTenants }: { against?: string; allTenants?: boolean }) => {
      const against = file === undefined ? undefined : await cli.readingUserFile(readCheckpoints(file));
      if (allTenants) return verifyAll(cli, against);
      const result = await (await connectToExisting(cli, { jobs: "none" })).audit.verify({ against });
      cli.out.print(result, () => result.problem?.message ?? describe(result));
      if (!result.ok) cli.exitCode = EXIT.failed;
    });
}

/** The default tenant, those in the store, and the `others`. */
async function* eachTenant(
  cli: CliContext,
  others: ReadonlyArray<string | undefined> = [],
): AsyncGenerator<[name: string | undefined, hub: Hub]> {
  cli.refuseTenant("--all-tenants includes it");
  const names = await namedTenants(await openStoreWithoutHub(cli));
  const hub = await cli.open({ jobs: "none" });
  for (const name of new Set([undefined, ...names, ...others])) yield [name, name ? hub.tenant(name) : hub];
}

/** A tenant that has a checkpoint is verified even if nothing of it is left. One may also be newer than the file. */
async function verifyAll(cli: CliContext, against: string | undefined): Promise<void> {
  const vouchedFor = new Set(tenantsIn(against ?? ""));
  const results: Array<Verification & { tenant: string | null }> = [];
  for await (const [name, hub] of eachTenant(cli, [...vouchedFor])) {
    // A file without any checkpoint is passed on, to be refused.
    const options = vouchedFor.has(name) || vouchedFor.size === 0 ? { against } : {};
    results.push({ tenant: name ?? null, ...(await hub.audit.verify(options)) });
  }
  const line = (result: (typeof results)[number]): string =>
    `${result.tenant ?? "(default)"}: ${result.problem?.message ?? describe(result).split("\n")[0]}`;
  cli.out.print(results, () => results.map(line).join("\n"));
  if (results.some(({ ok }) => !ok)) cli.exitCode = EXIT.failed;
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
