import { isHandraiseError } from "../../base/errors.js";
import type { ChannelHost } from "../../delivery/channel.js";
import type { AnswerInput, AnswerResult, Question } from "../../questions/types.js";

/**
 * Services deliver some messages twice. The message's id is stored with its answer, in the same commit, so a repeat is
 * told what came of the first and changes nothing.
 */
export async function answerOnce(
  host: ChannelHost,
  questionId: string,
  messageId: string,
  answer: Omit<AnswerInput, "channel" | "metadata">,
): Promise<AnswerResult & { isRepeat: boolean }> {
  const repeatIn = (question: Question): (AnswerResult & { isRepeat: true }) | undefined => {
    const first = question.answers.find(({ by, metadata }) => by === answer.by && metadata.messageId === messageId);
    if (!first) return undefined;
    const wasUnclear = first.outcome === null && question.outcomes.length > 0;
    const status = wasUnclear ? "unclear" : question.status === "decided" ? "decided" : "recorded";
    return { status, question, reading: first.reading, isRepeat: true };
  };
  const repeat = repeatIn(await host.question(questionId));
  if (repeat) return repeat;
  try {
    return { ...(await host.answer(questionId, { ...answer, metadata: { messageId } })), isRepeat: false };
  } catch (error) {
    const raced = isHandraiseError(error, "already_settled") && repeatIn(error.details.question as Question);
    if (raced) return raced;
    throw error;
  }
}
