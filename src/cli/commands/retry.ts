import type { Command } from "commander";
import { asPerson } from "../arguments.js";
import { Attendant } from "../attendant.js";
import { localUser, type Session } from "../session.js";

export default function define(command: Command, session: Session): void {
  command
    .description("run a failed step again, without redoing finished steps or asking anyone twice")
    .argument("<run>", "the run's id, or the start of it")
    .option(...asPerson("who retries and answers"))
    .option("--allow-code", "permit code in a run that was started without that grant")
    .action(async (id: string, { as: by = localUser(), allowCode }: { as?: string; allowCode?: boolean }) => {
      const hub = await session.connect({ allowCode });
      const attendant = new Attendant(session, hub, by);
      await attendant.carryOn((await hub.runs.retry(id, { by, wait: false })).id);
    });
}
