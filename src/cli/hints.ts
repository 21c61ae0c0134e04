import { isInboxOnly } from "../channels/shared/wording.js";
import { renderAudience } from "../channels/terminal/render.js";
import type { Question } from "../questions/types.js";
import type { Run } from "../runs/types.js";
import type { CliContext } from "./context.js";

export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A command to copy, with the flags that lead to the same store. */
export function commandLine({ flags }: CliContext, ...words: string[]): string {
  const store = flags.store?.replace(/^(\w+:\/\/[^:/@]*):.*@/, "$1@").replace(/([?&]password=)[^&]*/, "$1");
  const where = Object.entries({ store, config: flags.config, server: flags.server, tenant: flags.tenant }).flatMap(
    ([name, value]) => (value === undefined ? [] : [`--${name}`, value]),
  );
  // Whoever came through npx has no `handraise` on their PATH.
  const program = process.env.npm_lifecycle_event === "npx" ? ["npx", "handraise"] : ["handraise"];
  return [...program, ...words, ...where].map(shellWord).join(" ");
}

export function howToAnswer(cli: CliContext, question: Question): string {
  const { id, outcomes, freeText, to } = question;
  if (isInboxOnly(question)) return `To answer, sign in to the inbox and open /questions/${id}`;
  // Through a server, the token says who answers.
  const who = to === null || cli.flags.server !== undefined ? [] : ["--as", "PERSON"];
  if (outcomes.length === 0 || freeText)
    return `To answer: ${commandLine(cli, "answer", id, "--text", "YOUR REPLY", ...who)}`;
  return `To answer (${outcomes.join(", ")}): ${commandLine(cli, "answer", id, "--outcome", "OUTCOME", ...who)}`;
}

/** For a question that this terminal leaves open: who has it, and the command that answers it. */
export function sayHowToAnswer(cli: CliContext, question: Question, lead = ""): void {
  cli.out.say([...renderAudience(question), lead + howToAnswer(cli, question)].join("\n"));
}

export function sayNextCommand(cli: CliContext, { id, flow, status, questions, paused }: Run): void {
  if (status === "failed") cli.out.say(`To run the failed step again: ${commandLine(cli, "retry", id)}`);
  else if (questions.length > 0) for (const question of questions) sayHowToAnswer(cli, question);
  else if (paused) cli.out.say(`To resume its flow: ${commandLine(cli, "flows", "resume", flow)}`);
  else if (status === "running" || status === "waiting")
    cli.out.say(`To continue it: ${commandLine(cli, "resume", id)}`);
}
