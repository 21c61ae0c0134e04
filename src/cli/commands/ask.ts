import { fstatSync } from "node:fs";
import { type Command, Option } from "commander";
import { isHandraiseError } from "../../base/errors.js";
import type { Hub, HubOptions } from "../../hub/types.js";
import type { ContentType, Question } from "../../questions/types.js";
import { asPerson, commaList, wholeNumber } from "../arguments.js";
import { Attendant } from "../attendant.js";
import { type AudienceFlags, audienceOf, withAudienceFlags } from "../audience.js";
import { describeResult } from "../describe.js";
import { EXIT } from "../exit-codes.js";
import { sayHowToAnswer } from "../hints.js";
import { localUser, type Session } from "../session.js";

interface Flags extends AudienceFlags {
  outcomes?: string[];
  freeText?: boolean;
  content?: string;
  contentType?: ContentType;
  key?: string;
  kind?: string;
  quorum?: number;
  deadline?: string;
  as?: string;
  wait: boolean;
}

export default function define(command: Command, session: Session): void {
  withAudienceFlags(command, "anyone")
    .description("ask from a shell script and wait; only an approval exits 0, so `ask ... && deploy` is safe")
    .argument("<message>", "the question")
    .option("--outcomes <a,b>", "the choices (default: approved,rejected)", commaList)
    .addOption(new Option("--free-text", "take any reply, and print it").conflicts("outcomes"))
    .option("--content <text>", "what is to be judged")
    .option("--content-type <type>", "what the content is: text, markdown, code, shell or diff")
    .option("--strict", "no hand-over or deputy leads outside --to and --skills")
    .option("--key <key>", "asking again with the same key gives the same question")
    .option("--kind <kind>", "the name of this recurring question")
    .option("--quorum <n>", "how many people must agree", wholeNumber)
    .option("--deadline <duration>", "when it expires, such as 30m")
    .option(...asPerson("who answers in this terminal"))
    .option("--no-wait", "only store the question, and exit 3")
    .action(async (message: string, flags: Flags) => {
      const { freeText, outcomes = ["approved", "rejected"], as, wait, to, skills, best, strict, ...options } = flags;
      const hub = await session.connect();
      const attendant = new Attendant(session, hub, as ?? localUser());
      let question = await hub.ask({
        ...options,
        message,
        to: to || skills || best || strict ? await audienceOf(flags, (hub as Partial<Hub>).people) : undefined,
        outcomes: freeText ? undefined : outcomes,
        // The script goes on with what it has, so an approval of anything else would not cover what runs.
        edit: false,
      });
      if (wait && question.status === "open") question = await awaitAnswer(session, attendant, question);
      const { status, decision } = question;
      session.out.print(question, () => decision?.outcome ?? decision?.text ?? "");
      if (status === "open") sayHowToAnswer(session, question);
      else if (!decision) session.out.say(describeResult(question));
      session.exitCode = status === "open" ? EXIT.waiting : mayGoAhead(question) ? EXIT.done : EXIT.failed;
    });
}

async function awaitAnswer(session: Session, attendant: Attendant, question: Question): Promise<Question> {
  const { hub, interrupted } = attendant;
  const hasLeft = attendant.mayAnswer(question) && (await attendant.put(question)) === "left";
  if (hasLeft && !(await expectsOthers(session, attendant, question))) return hub.questions.get(question.id);
  const latest = await hub.questions.get(question.id);
  if (latest.status === "open") sayHowToAnswer(session, latest, "Waiting. ");
  return hub.waitFor(question.id, { signal: interrupted }).catch((error: unknown) => {
    if (!isHandraiseError(error, "aborted")) throw error;
    return hub.questions.get(question.id);
  });
}

/** Whether to go on waiting once input has ended. With no input at all (`</dev/null`, cron) that is the only way. */
async function expectsOthers(session: Session, { terminal }: Attendant, question: Question): Promise<boolean> {
  if (terminal.isInteractive) return false;
  const { channels = [] }: HubOptions = await session.settings();
  const isSentElsewhere = channels.length > 0 || session.server !== undefined || question.to !== null;
  return isSentElsewhere || question.deadline !== null || fstatSync(0).isCharacterDevice();
}

/** Where some outcome means approval, no other will do. A plain choice, such as of a region, has no wrong answer. */
function mayGoAhead({ decision, choices }: Question): boolean {
  if (!decision) return false;
  const means = choices.find(({ name }) => name === decision.outcome)?.means;
  return means === "approve" || (means === undefined && !choices.some((choice) => choice.means === "approve"));
}
