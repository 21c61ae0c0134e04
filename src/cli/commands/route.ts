import { InvalidArgumentError } from "commander";
import { wholeNumber } from "../arguments.js";
import { type AudienceFlags, audienceOf, withAudienceFlags } from "../audience.js";
import { EXIT } from "../exit-codes.js";
import type { DefineCommand } from "../main.js";
import { describeRoute } from "../routing-text.js";

interface Flags extends AudienceFlags {
  quorum?: number;
  requester?: string;
  deadline?: string;
  at?: Date;
}

const define: DefineCommand = (command, cli) => {
  withAudienceFlags(
    command.description("show who a question would go to, and why, without asking").argument("[message]"),
  )
    .option("--quorum <n>", "how many must approve", wholeNumber)
    .option("--requester <person>", "who asks, and so may not approve")
    .option("--deadline <duration>", "such as 4h")
    .option("--at <time>", "as if asked then, such as 2030-01-31T17:00Z", timestamp)
    .action(async (message: string | undefined, flags: Flags) => {
      const { topic, tags, priority, requester, deadline, at } = flags;
      const { people } = await cli.openToRead();
      const quorum = requester === undefined ? flags.quorum : { approvals: flags.quorum ?? 1, excludeRequester: true };
      const to = await audienceOf(flags, people);
      const route = await people.route({ message, to, topic, tags, priority, quorum, requester, deadline, at });
      cli.out.print(route, () => describeRoute(route));
      if (route.alert) cli.exitCode = EXIT.failed;
    });
};
export default define;

function timestamp(value: string): Date {
  if (/^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/.test(value) && Date.parse(value) > 0) return new Date(value);
  throw new InvalidArgumentError("It must be a time with its zone, such as 2030-01-31T17:00Z.");
}
