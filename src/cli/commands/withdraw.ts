import type { Command } from "commander";
import { messageOf } from "../../base/errors.js";
import type { Question } from "../../questions/types.js";
import { asPerson } from "../arguments.js";
import { describeResult } from "../describe.js";
import { EXIT } from "../exit-codes.js";
import { localUser, type Session } from "../session.js";

export default function define(command: Command, session: Session): void {
  command
    .description("withdraw open questions")
    .argument("<id...>", "their ids, or the start of each")
    .option("--reason <text>", "why, for the record and for the people who were asked")
    .option(...asPerson("who withdraws"))
    .action(async (ids: string[], { reason, as }: { reason?: string; as?: string }) => {
      const hub = await session.connect();
      const results = await Promise.allSettled(ids.map((id) => hub.withdraw(id, { reason, by: as ?? localUser() })));
      const withdrawn: Question[] = [];
      for (const result of results) {
        if (result.status === "fulfilled") withdrawn.push(result.value);
        else session.out.say(messageOf(result.reason));
      }
      session.out.print(withdrawn, () => withdrawn.map(describeResult).join("\n"));
      if (withdrawn.length < ids.length) session.exitCode = EXIT.failed;
    });
}
