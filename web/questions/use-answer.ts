import { useRef, useState } from "react";
import type { GrantInput } from "../../src/questions/types.js";
import { ApiError, hasStatus, post } from "../base/api.js";
import { useAction } from "../base/queries.js";
import type { AnswerResult, Outcome, Question } from "../base/records.js";
import { labelOf } from "../base/words.js";
import { toast } from "../ui/toasts.js";
import type { Doubt, DoubtProps } from "./doubt.js";
import type { DraftFile } from "./drafts.js";
import { toUpload } from "./file-picker.js";
import { isObjection, verdictOf } from "./wording.js";

export interface Reply {
  choice?: Outcome;
  text?: string;
  data?: unknown;
  edited?: unknown;
  files: DraftFile[];
  grant?: GrantInput;
  /** The version that was on the screen when the button was pressed. */
  version: number;
  /** They edited the content, and that edit is not among what is being sent. */
  lacksEdit: boolean;
  /** False once they have confirmed an approval whose comment casts doubt on it. */
  checkComment: boolean;
}

export interface Answering {
  send(reply: Reply): void;
  isBusy: boolean;
  error: Error | null;
  doubt: DoubtProps | undefined;
}

/** The outcome is always sent by name, so that what is decided is what the screen showed. */
export function useAnswer({ id }: Question, onAnswered: () => void): Answering {
  const [doubt, setDoubt] = useState<Doubt & { reply: Reply }>();
  const isSending = useRef(false);
  const action = useAction(async (reply: Reply): Promise<void> => {
    const { choice, text, data, edited, files, grant, version, lacksEdit, checkComment } = reply;
    if (lacksEdit && !isObjection(choice))
      throw new Error("Your earlier edit is not part of this answer. See the notice above the content first.");
    // The server takes null for no edit, and so would let the original through.
    if (edited === null) throw new Error("An edit cannot leave the content empty. Change it, or discard your edits.");
    const body = {
      outcome: choice?.name,
      text,
      checkComment,
      data,
      edited,
      grant,
      version,
      attachments: await Promise.all(files.map(toUpload)),
    };
    const to = `questions/${id}`;
    let note = grant ? ", and more like this" : "";
    const sendBody = (sent: object): Promise<AnswerResult> => post(`${to}/answers`, sent);
    // Nothing comes of a rejected edit, so one that is not valid need not hold the rejection up.
    const withoutEdit = (error: Error): Promise<AnswerResult> => {
      if (choice?.means !== "reject" || !(error instanceof ApiError && error.about.field === "edited")) throw error;
      note = ", without your edit, which was not valid";
      return sendBody({ ...body, edited: undefined });
    };
    const { status, question, reading } = await sendBody(body)
      .catch(withoutEdit)
      .catch((error: Error) => {
        // The form is about to make way for what happened instead, and its error with it.
        if (hasStatus(error, 404, 409))
          toast({ text: `This answer was not counted. ${error.message}`, to, isBad: true });
        throw error;
      });
    if (status === "unclear" && choice)
      return setDoubt({ text: text ?? "", reason: reading?.reason ?? "", isEdited: edited !== undefined, reply });
    const recorded =
      status === "unclear" ? "Kept, but nothing is decided" : choice ? `Voted “${labelOf(choice.name)}”` : "Recorded";
    toast({ text: `${status === "decided" ? verdictOf(question) : recorded}${note}: ${question.message}`, to });
    onAnswered();
  });
  function send(reply: Reply): void {
    if (isSending.current) return;
    isSending.current = true;
    setDoubt(undefined);
    action.mutate(reply, {
      onSettled() {
        isSending.current = false;
      },
    });
  }
  return {
    send,
    isBusy: action.isPending,
    error: action.error,
    doubt: doubt && {
      ...doubt,
      onBack: () => setDoubt(undefined),
      onApprove: () => send({ ...doubt.reply, checkComment: false }),
    },
  };
}
