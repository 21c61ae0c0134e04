import { renderAudience } from "../channels/terminal/render.js";
import type { Question } from "../questions/types.js";
import type { Run } from "../runs/types.js";
import type { Session } from "./session.js";

export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A command to copy, with the flags that lead to the same store. */
export function commandLine({ flags }: Session, ...words: string[]): string {
  const store = flags.store?.replace(/^(\w+:\/\/[^:/@]*):.*@/, "$1@").replace(/([?&]password=)[^&]*/, "$1");
  const where = Object.entries({ store, config: flags.config, server: flags.server }).flatMap(([name, value]) =>
    value === undefined ? [] : [`--${name}`, value],
  );
  // Whoever came through npx has no `handraise` on their PATH.
  const program = process.env.npm_lifecycle_event === "npx" ? ["npx", "handraise"] : ["handraise"];
  return [...program, ...words, ...where].map(shellWord).join(" ");
}

export function howToAnswer(session: Session, { id, outcomes, freeText, to }: Question): string {
  // Through a server, the token says who answers.
  const who = to === null || session.flags.server !== undefined ? [] : ["--as", "PERSON"];
  if (outcomes.length === 0 || freeText)
    return `To answer: ${commandLine(session, "answer", id, "--text", "YOUR REPLY", ...who)}`;
  return `To answer (${outcomes.join(", ")}): ${commandLine(session, "answer", id, "--outcome", "OUTCOME", ...who)}`;
}

/** For a question that this terminal leaves open: who has it, and the command that answers it. */
export function sayHowToAnswer(session: Session, question: Question, lead = ""): void {
  session.out.say([...renderAudience(question), lead + howToAnswer(session, question)].join("\n"));
}

export function sayWhatIsNext(session: Session, { id, status, questions }: Run): void {
  if (status === "failed") session.out.say(`To run the failed step again: ${commandLine(session, "retry", id)}`);
  else if (questions.length > 0) for (const question of questions) sayHowToAnswer(session, question);
  else if (status === "running" || status === "waiting")
    session.out.say(`To continue it: ${commandLine(session, "resume", id)}`);
}
