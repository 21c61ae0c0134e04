import type { Command } from "commander";
import { HandraiseError, isHandraiseError, messageOf } from "../../base/errors.js";
import { newerVersionIn } from "../../channels/shared/wording.js";
import type { Reply } from "../../channels/terminal/conversation.js";
import { renderChoices } from "../../channels/terminal/render.js";
import type { HubApi } from "../../hub/types.js";
import { newsOn } from "../../questions/briefing.js";
import { remarkText } from "../../questions/remark-text.js";
import type { AnswerResult, GrantInput, Question } from "../../questions/types.js";
import { describeGrant } from "../../rules/grants/offers.js";
import type { Run } from "../../runs/types.js";
import { asPerson, editedJson, json, repeated, wholeNumber } from "../arguments.js";
import { readAttachments } from "../attachments.js";
import { type CliContext, localUser } from "../context.js";
import { describeResult, describeRun } from "../describe.js";
import { EXIT } from "../exit-codes.js";
import { commandLine, howToAnswer, sayNextCommand } from "../hints.js";
import { toErrorRecord } from "../output.js";
import { Prompter } from "../prompter.js";

interface Flags {
  outcome?: string;
  text?: string;
  data?: unknown;
  edit?: unknown;
  attach?: string[];
  grant?: GrantInput;
  saw?: number;
  as?: string;
  allowCode?: boolean;
}

export default function define(command: Command, cli: CliContext): void {
  command
    .description("answer a question, and continue its run to the next wait or the end")
    .argument("<id>", "the question's id, or the start of it")
    .option("--outcome <outcome>", "the outcome to choose")
    .option("--text <text>", "a comment beside --outcome, or else a reply in your own words")
    .option("--data <json>", "the form's data", json)
    .option("--edit <json>", "the whole content, as you would have it", editedJson)
    .option("--attach <file>", "a file to send along (repeatable)", repeated)
    .option("--grant <json>", 'with an approval, allow more like it: {"for": "7d", "same": ["customer"]}', json)
    .option("--saw <version>", "the version that you read; an approval is refused if more has been said", wholeNumber)
    .option(...asPerson("who answers"))
    .option("--allow-code", "permit code in a run that was started without that grant")
    .addHelpText(
      "after",
      "\nWith no answer among the flags, it shows the question and asks.\nIt exits 3 if the reply is unclear, and 4 if the answer is accepted and the run then fails.",
    )
    .action(async (id: string, flags: Flags) => {
      const attachments = await readAttachments(cli, flags.attach);
      const hub = await cli.connect({ allowCode: flags.allowCode });
      const prompter = new Prompter(cli, hub, flags.as ?? localUser());
      const { outcome, text, data, edit: edited, grant } = flags;
      const given = { outcome, text, data, edited, grant, attachments };
      try {
        const prompts = Object.values(given).every((field) => field === undefined);
        const result = prompts
          ? await prompt(prompter, await hub.questions.get(id))
          : await answerByFlags(prompter, id, { ...given, version: flags.saw });
        await report(cli, prompter, result, prompts);
      } catch (error) {
        if (isHandraiseError(error, "forbidden") && flags.as === undefined && cli.server === undefined)
          cli.out.say(`You are answering as ${localUser()}. To answer as someone else, add --as PERSON.`);
        if (!isHandraiseError(error, "already_settled") && !isHandraiseError(error, "out_of_date")) throw error;
        const { question, ...record } = toErrorRecord(error);
        cli.out.print({ status: "refused", question, run: null, error: record }, () => "");
        throw error;
      }
    });
}

/** Shows what the person has not seen: the asker's reply to a question of theirs, or what outdated their version. */
async function answerByFlags(prompter: Prompter, id: string, reply: Reply): Promise<AnswerResult> {
  const person = await prompter.id();
  const showNews = (question: Question, since: number | undefined): void => {
    for (const remark of newsOn(question, { person, since })) prompter.terminal.say(remarkText(remark));
  };
  try {
    const result = await prompter.answer(id, reply);
    const { question } = result;
    showNews(question, question.answers.at(-1)?.version);
    if (reply.grant && result.status === "decided") {
      const granted = { ...question, content: question.decision?.edited ?? question.content };
      prompter.terminal.say(`Your grant: ${describeGrant(granted, reply.grant)}`);
    }
    return result;
  } catch (error) {
    const newer = newerVersionIn(error);
    if (!newer) throw error;
    showNews(newer, reply.version);
    prompter.terminal.say(`If your answer stands, give it again with --saw ${newer.version}.`);
    throw error;
  }
}

async function prompt(prompter: Prompter, question: Question): Promise<AnswerResult> {
  const result = await prompter.prompt(question);
  if (typeof result === "object") return result;
  const latest = await prompter.hub.questions.get(question.id);
  if (latest.status !== "open") {
    throw new HandraiseError("already_settled", "It is settled, so there is nothing to answer.", {
      details: { question: latest },
    });
  }
  if (latest.answers.length > question.answers.length) return { status: "unclear", question: latest, reading: null };
  throw new HandraiseError(
    "invalid_input",
    "No answer was given, and the question is still open. Pass --outcome or --text.",
  );
}

/** The prompt has already said how it read a reply, so that is said here only for one that came in the flags. */
async function report(cli: CliContext, prompter: Prompter, result: AnswerResult, wasPrompted: boolean): Promise<void> {
  const { out } = cli;
  const { hub } = prompter;
  const { status, question, reading } = result;
  if (!wasPrompted && reading && reading.by !== "exact") out.say(reading.reason);
  let run: Run | null = null;
  let isStuck = false;
  let lacksFlow = false;
  try {
    if (question.runId !== null) run = await rootRunOf(hub, await prompter.advance(question.runId));
  } catch (error) {
    // The answer is stored whatever happens here, and the caller has to learn that.
    out.say(`The answer is stored. ${messageOf(error)}`);
    lacksFlow = isHandraiseError(error, "flow_unavailable");
    isStuck = !lacksFlow && !isHandraiseError(error, "forbidden");
    run = await hub.runs.get(question.runId ?? "").catch(() => null);
  }
  const summary = {
    decided: describeResult(question),
    recorded: "Your answer is recorded. More people have to agree.",
    unclear: wasPrompted
      ? describeResult(question)
      : `Your reply is kept, and nothing is decided. Choose one:\n${renderChoices(question)}`,
  }[status];
  out.print({ status, question, run, reading }, () =>
    run && status === "decided" ? `${summary}\n${describeRun(run)}` : summary,
  );
  if (status === "unclear") {
    out.say(howToAnswer(cli, question));
    cli.exitCode = EXIT.waiting;
    return;
  }
  if (lacksFlow && run?.questions.length === 0) {
    const worker = commandLine(cli, "worker", "FILE");
    out.say(
      `To continue it, run the program that opens this store with its flow, or give the file that exports it: ${worker}`,
    );
  } else if (run && status === "decided") sayNextCommand(cli, run);
  if (isStuck || run?.status === "failed") cli.exitCode = EXIT.failedAfterAnswer;
}

/** The run that the user started, where the question came from a child of it. */
async function rootRunOf(hub: HubApi, run: Run): Promise<Run> {
  return run.parentId === null ? run : rootRunOf(hub, await hub.runs.get(run.parentId));
}
