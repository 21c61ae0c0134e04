import { z } from "zod";
import { commentsOf } from "../../agents/approval.js";
import { toPlainJson } from "../../base/values.js";
import type { Question } from "../../questions/types.js";
import { meaningOfDecision } from "../human-answer.js";

export const report = z.object({
  id: z.string(),
  status: z.enum(["open", "decided", "expired", "withdrawn"]),
  approved: z.boolean().describe("True only when the outcome that was chosen means approval."),
  outcome: z.string().nullable(),
  text: z.string().nullable().describe("What the people who decided wrote."),
  data: z.unknown().optional(),
  edited: z.unknown().optional().describe("The content as a person changed it. It replaces what you sent."),
  by: z.string().nullable(),
  settledAt: z.string().nullable(),
  comments: z.array(z.string()).describe("What people asked back, without deciding."),
  next: z.string().describe("What to do now."),
});

/** What a model needs of a question. It is not sent its own content again. */
export type Report = z.infer<typeof report>;

export function reportOn(question: Question): Report {
  const { id, status, decision, settledAt } = question;
  const means = meaningOfDecision(question);
  return {
    id,
    status,
    approved: means === "approve",
    outcome: decision?.outcome ?? null,
    text: commentsOf(question) || null,
    ...(decision?.data != null && { data: toPlainJson(decision.data) }),
    ...(decision?.edited != null && { edited: toPlainJson(decision.edited) }),
    by: decision?.by ?? null,
    settledAt,
    comments: question.comments.filter(({ role }) => role === "reviewer").map(({ text }) => text),
    next: adviceOn(question, means),
  };
}

function adviceOn({ id, status, decision }: Question, means: string | undefined): string {
  if (status === "open") {
    return `Nobody has decided yet, so do not go ahead. Call get_answer with the id ${id}. Do not ask again.`;
  }
  if (!decision) return `The question ${status === "expired" ? "expired" : "was withdrawn"}. That is not an approval.`;
  if (means === "reject") return "It was refused. Do not go ahead, and do not ask for the same thing again.";
  if (means === "revise") return "Changes were requested. Make them, and ask about the new version.";
  if (decision.edited !== null) return "A person changed the content. Use `edited`, and not what you sent.";
  return means === "approve" ? "It was approved. Go ahead, once, with exactly what you showed." : "Go by the answer.";
}
