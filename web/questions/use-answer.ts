import { useRef, useState } from "react";
import { hasStatus, post } from "../base/api.js";
import { useAction } from "../base/queries.js";
import type { AnswerResult, Outcome, Question, Reading } from "../base/records.js";
import { labelOf } from "../base/words.js";
import { toast } from "../ui/toasts.js";
import { toUpload } from "./file-picker.js";
import { readReply } from "./reading.js";
import { verdictOf } from "./wording.js";

export interface Reply {
  choice?: Outcome;
  text?: string;
  data?: unknown;
  edited?: unknown;
  files: File[];
  /** Whether the text should be checked against an approval that it goes with. */
  checksText: boolean;
}

/** An approval whose comment may not mean yes. */
export interface Doubt {
  reply: Reply;
  reading: Reading;
}

export interface Answering {
  send(reply: Reply): void;
  isBusy: boolean;
  error: Error | null;
  doubt: Doubt | undefined;
  dropDoubt(): void;
}

/** The outcome is always sent by name, so that what is decided is what the screen showed. */
export function useAnswer({ id }: Question, onAnswered: () => void): Answering {
  const [doubt, setDoubt] = useState<Doubt>();
  const isSending = useRef(false);
  const action = useAction(async (reply: Reply): Promise<void> => {
    const { choice, text, data, edited, files, checksText } = reply;
    if (checksText && text && choice?.means === "approve" && edited === undefined) {
      const reading = await readReply(id, text);
      if (reading.outcome !== choice.name) return setDoubt({ reply: { ...reply, checksText: false }, reading });
    }
    const body = { outcome: choice?.name, text, data, edited, attachments: await Promise.all(files.map(toUpload)) };
    const to = `questions/${id}`;
    const { status, question } = await post<AnswerResult>(`${to}/answers`, body).catch((error: Error) => {
      // The form is about to make way for what happened instead, and its error with it.
      if (hasStatus(error, 404, 409)) toast({ text: `This answer was not counted. ${error.message}`, to, isBad: true });
      throw error;
    });
    const what = status === "decided" ? verdictOf(question) : `Voted “${labelOf(choice?.name ?? "")}”`;
    toast({ text: `${what}: ${question.message}`, to });
    onAnswered();
  });
  return {
    send(reply) {
      if (isSending.current) return;
      isSending.current = true;
      setDoubt(undefined);
      action.mutate(reply, {
        onSettled() {
          isSending.current = false;
        },
      });
    },
    isBusy: action.isPending,
    error: action.error,
    doubt,
    dropDoubt: () => setDoubt(undefined),
  };
}
