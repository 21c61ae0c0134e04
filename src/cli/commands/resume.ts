import type { Command } from "commander";
import { asPerson } from "../arguments.js";
import { Attendant } from "../attendant.js";
import { localUser, type Session } from "../session.js";

export default function define(command: Command, session: Session): void {
  command
    .description("continue an interrupted run; on a terminal, ask its questions too")
    .argument("<run>", "the run's id, or the start of it")
    .option(...asPerson("who answers"))
    .option("--allow-code", "permit code in a run that was started without that grant")
    .action(async (id: string, { as, allowCode }: { as?: string; allowCode?: boolean }) => {
      await new Attendant(session, await session.connect({ allowCode }), as ?? localUser()).carryOn(id);
    });
}
