import { fstatSync } from "node:fs";
import { type Command, Option } from "commander";
import { isHandraiseError } from "../../base/errors.js";
import type { Hub, HubOptions } from "../../hub/types.js";
import { automaticDecider } from "../../questions/decider.js";
import type { ContentType, Question } from "../../questions/types.js";
import { asPerson, commaList, json, repeated, wholeNumber } from "../arguments.js";
import { type AudienceFlags, audienceOf, withAudienceFlags } from "../audience.js";
import { type CliContext, localUser } from "../context.js";
import { describeResult } from "../describe.js";
import { EXIT } from "../exit-codes.js";
import { sayHowToAnswer } from "../hints.js";
import { Prompter } from "../prompter.js";

interface Flags extends AudienceFlags {
  outcomes?: string[];
  freeText?: boolean;
  content?: string;
  contentJson?: unknown;
  grants?: boolean;
  contentType?: ContentType;
  key?: string;
  kind?: string;
  subject?: string[];
  quorum?: number;
  deadline?: string;
  signedInWithin?: string;
  as?: string;
  wait: boolean;
}

export default function define(command: Command, cli: CliContext): void {
  withAudienceFlags(command, "anyone")
    .description("ask from a shell script and wait; a refusal or an expiry exits 1, so `ask ... && deploy` is safe")
    .argument("<message>", "the question")
    .option("--outcomes <a,b>", "the choices (default: approved,rejected)", commaList)
    .addOption(new Option("--free-text", "take any reply, and print it").conflicts("outcomes"))
    .option("--content <text>", "what is to be judged")
    .addOption(
      new Option("--content-json <json>", "the same as data, for rules and grants")
        .argParser(json)
        .conflicts("content"),
    )
    .option("--content-type <type>", "what the content is: text, markdown, code, shell or diff")
    .option("--strict", "no hand-over or deputy leads outside --to and --skills")
    .option("--key <key>", "asking again with the same key gives the same question")
    .option("--kind <kind>", "the name of this recurring question")
    .option("--subject <name>", "whose data it holds, such as customer:42, for erase (repeatable)", repeated)
    .option("--grants", "let an approver allow more like it")
    .option("--quorum <n>", "how many people must agree", wholeNumber)
    .option("--deadline <duration>", "when it expires, such as 30m")
    .option("--signed-in-within <duration>", "answered only in the inbox, after a single sign-on this recent")
    .option(...asPerson("who answers in this terminal"))
    .option("--no-wait", "only store the question, and exit 3")
    .action(async (message: string, flags: Flags) => {
      const {
        freeText,
        outcomes = ["approved", "rejected"],
        as,
        wait,
        to,
        skills,
        best,
        strict,
        contentJson,
        subject: subjects,
        ...options
      } = flags;
      const hub = await cli.connect();
      const prompter = new Prompter(cli, hub, as ?? localUser());
      let question = await hub.ask({
        ...options,
        message,
        subjects,
        content: contentJson ?? options.content,
        to: to || skills || best || strict ? await audienceOf(flags, (hub as Partial<Hub>).people) : undefined,
        outcomes: freeText ? undefined : outcomes,
        // The calling script never sees an edit, so it would run something other than what was approved.
        edit: false,
      });
      if (wait && question.status === "open") question = await awaitAnswer(cli, prompter, question);
      const { status, decision } = question;
      cli.out.print(question, () => decision?.outcome ?? decision?.text ?? "");
      if (status === "open") sayHowToAnswer(cli, question);
      else if (!decision || decision.edited !== null || automaticDecider(decision))
        cli.out.say(describeResult(question));
      cli.exitCode = status === "open" ? EXIT.waiting : exitsZero(question) ? EXIT.done : EXIT.failed;
    });
}

async function awaitAnswer(cli: CliContext, prompter: Prompter, question: Question): Promise<Question> {
  const { hub, interrupted } = prompter;
  const hasLeft = (await prompter.mayAnswer(question)) && (await prompter.ask(question)) === "left";
  if (hasLeft && !(await expectsOthers(cli, prompter, question))) return hub.questions.get(question.id);
  const latest = await hub.questions.get(question.id);
  if (latest.status === "open") sayHowToAnswer(cli, latest, "Waiting. ");
  return hub.waitFor(question.id, { signal: interrupted }).catch((error: unknown) => {
    if (!isHandraiseError(error, "aborted")) throw error;
    return hub.questions.get(question.id);
  });
}

/** Whether to go on waiting once input has ended. With no input at all (`</dev/null`, cron) that is the only way. */
async function expectsOthers(cli: CliContext, { terminal }: Prompter, question: Question): Promise<boolean> {
  if (terminal.isInteractive) return false;
  const { channels = [] }: HubOptions = await cli.settings();
  const isSentElsewhere = channels.length > 0 || cli.server !== undefined || question.to !== null;
  return isSentElsewhere || question.deadline !== null || fstatSync(0).isCharacterDevice();
}

/** If some outcome means approval, only that one succeeds. For a plain choice, such as of a region, any answer does. */
function exitsZero({ decision, choices }: Question): boolean {
  // A key can find a question that was asked elsewhere and edited, which is not what the script would go on with.
  if (!decision || decision.edited !== null) return false;
  const means = choices.find(({ name }) => name === decision.outcome)?.means;
  return means === "approve" || (means === undefined && !choices.some((choice) => choice.means === "approve"));
}
