import type { Command } from "commander";
import type { CliContext } from "../context.js";
import { describeTally, openStoreWithoutHub } from "../store-access.js";

export default function define(command: Command, cli: CliContext): void {
  command
    .description("fill an empty store from an export, wholly or not at all")
    .argument("<file>", "what `handraise export` wrote, or - for standard input")
    .action(async (file: string) => {
      const { importStore } = await import("../../operations/import.js");
      const store = await openStoreWithoutHub(cli, { mayBeNew: true });
      const tally = await importStore(store, file === "-" ? process.stdin : file);
      cli.out.print(tally, () => `Imported ${describeTally(tally)} into ${store.location}.`);
    });
}
