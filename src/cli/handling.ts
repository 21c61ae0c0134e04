import type { QuestionsApi } from "../hub/types.js";
import type { Question } from "../questions/types.js";
import { type CliContext, localUser } from "./context.js";

export interface HandlingFlags {
  as?: string;
  note?: string;
  from?: string;
  override?: boolean;
}

export const ID = ["<id>", "the question's id, or the start of it"] as const;
export const NOTE = ["--note <text>", "a note for whoever gets it"] as const;
export const OVERRIDE = [
  "--override",
  "act as an admin on someone else's question; a server goes by the token",
] as const;

/** Does something short of answering, and says who has the question afterwards. */
export async function handle(
  cli: CliContext,
  { as, override }: HandlingFlags,
  act: (questions: QuestionsApi, actor: { by: string; override?: boolean }) => Promise<Question>,
): Promise<void> {
  const { questions } = await cli.connect();
  const question = await act(questions, { by: as ?? localUser(), override });
  cli.out.print(question, () => standingOf(question));
}

function standingOf({ id, claimedBy, to, assignees, alert }: Question): string {
  if (claimedBy) return `Question ${id} is claimed by ${claimedBy}.`;
  if (to === null) return `Question ${id} is open to anyone.`;
  return `Question ${id} is now with ${assignees.join(", ") || "nobody"}.${alert ? ` ${alert}` : ""}`;
}
