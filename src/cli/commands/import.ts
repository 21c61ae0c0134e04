import type { Command } from "commander";
import type { Session } from "../session.js";
import { describeTally, openBareStore } from "../store-access.js";

export default function define(command: Command, session: Session): void {
  command
    .description("fill an empty store from an export, wholly or not at all")
    .argument("<file>", "what `handraise export` wrote, or - for standard input")
    .action(async (file: string) => {
      const { importStore } = await import("../../operations/import.js");
      const store = await openBareStore(session, { mayBeNew: true });
      const tally = await importStore(store, file === "-" ? process.stdin : file);
      session.out.print(tally, () => `Imported ${describeTally(tally)} into ${store.location}.`);
    });
}
