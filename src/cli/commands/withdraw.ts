import type { Command } from "commander";
import { messageOf } from "../../base/errors.js";
import type { Question } from "../../questions/types.js";
import { asPerson } from "../arguments.js";
import { type CliContext, localUser } from "../context.js";
import { describeResult } from "../describe.js";
import { EXIT } from "../exit-codes.js";

export default function define(command: Command, cli: CliContext): void {
  command
    .description("withdraw open questions")
    .argument("<id...>", "their ids, or the start of each")
    .option("--reason <text>", "why, for the record and for the people who were asked")
    .option(...asPerson("who withdraws"))
    .action(async (ids: string[], { reason, as }: { reason?: string; as?: string }) => {
      const hub = await cli.connect();
      const results = await Promise.allSettled(ids.map((id) => hub.withdraw(id, { reason, by: as ?? localUser() })));
      const withdrawn: Question[] = [];
      for (const result of results) {
        if (result.status === "fulfilled") withdrawn.push(result.value);
        else cli.out.say(messageOf(result.reason));
      }
      cli.out.print(withdrawn, () => withdrawn.map(describeResult).join("\n"));
      if (withdrawn.length < ids.length) cli.exitCode = EXIT.failed;
    });
}
