import type { Command } from "commander";
import { namedTenants } from "../../store/audit-log.js";
import type { CliContext } from "../context.js";
import { openStoreWithoutHub } from "../store-access.js";

export default function define(command: Command, cli: CliContext): void {
  command.description("list the named tenants that have anything on record").action(async () => {
    cli.refuseTenant("tenants lists them all");
    const names = await namedTenants(await openStoreWithoutHub(cli));
    cli.out.print(names, () => names.join("\n") || "None. All that the store holds is the default tenant's.");
  });
}
