import { HandraiseError } from "../../base/errors.js";
import { oneLine } from "../../base/printable.js";
import type { Viewer } from "../../questions/briefing.js";
import type { AnswerInput, Question } from "../../questions/types.js";
import { type FormField, formOf, isObjection } from "../shared/form-fields.js";
import { GRANT, grantField, pickedGrant } from "../shared/grant-field.js";
import { leadTo, note, paragraphsOf } from "../shared/paragraphs.js";
import { inboxUrl, isInboxOnly, whereToFindMore } from "../shared/wording.js";
import { actionSet, type Card, cardOf, choiceSet, type Element, fieldElement, textElement } from "./elements.js";

/** A button's own data, and each input's value under its id. */
export type Submitted = Record<string, unknown>;

/** A card that is drawn again keeps what was entered. With `confirm`, it has a button for an outcome that was in doubt. */
export interface Redraw {
  notice?: string;
  entered?: Submitted;
  confirm?: { outcome: string; token?: string };
}

/** Teams takes about 100 KB of UTF-16, and advises 80. */
const LONGEST_JSON = 39_000;
const ROOMS = [12_000, 4000, 1000];
const MOST_BUTTONS = 6;

/** The fullest card that Teams will take. Where even the form is too large, it leads to the inbox. */
export function questionCard(question: Question, viewer: Viewer, publicUrl: string | null, redraw: Redraw = {}): Card {
  const notice = redraw.notice ? [textElement(note(redraw.notice), "attention")] : [];
  const cardWith = (room: number, ending: Element[]): Card =>
    cardOf([...notice, ...paragraphsOf(question, viewer, publicUrl, room).map((one) => textElement(one)), ...ending]);
  const url = inboxUrl(publicUrl, question);
  const link = url ? [textElement({ kind: "link", text: url })] : [];
  const controls =
    question.status === "open" ? [...(isInboxOnly(question) ? [] : controlsOf(question, redraw)), ...link] : [];
  for (const room of ROOMS) {
    const card = cardWith(room, controls);
    if (JSON.stringify(card).length <= LONGEST_JSON) return card;
  }
  const elsewhere = leadTo("This is too large to answer in Teams. Answer it here:", question, publicUrl);
  return cardWith(
    1000,
    elsewhere.map((one) => textElement(one)),
  );
}

export function noticeCard(...texts: string[]): Card {
  return cardOf(texts.map((text) => textElement(note(text))));
}

/** A line has no outcome buttons, because it does not show the content. */
export function digestCard(message: string, questions: Question[], more: number, publicUrl: string | null): Card {
  const heading = more > 0 ? `${message}\n${whereToFindMore(publicUrl, more)}` : message;
  const lines = questions.map(({ id, message }) =>
    actionSet([{ title: oneLine(message, 80), data: { questionId: id, version: 0, show: true } }]),
  );
  return cardOf([textElement(note(heading)), ...lines]);
}

/** The answer in what a card sent. It throws `invalid_answer` where something has to be put right. */
export function answerFrom(question: Question, submitted: Submitted): Omit<AnswerInput, "by" | "channel"> {
  const entered = (id: string): string => String(submitted[id] ?? "");
  const position = entered("outcome") || entered("picked");
  const choice = position === "" ? undefined : question.choices[Number(position)];
  const outcome = choice?.name;
  const text = entered("comment").trim() || undefined;
  if (!choice && question.choices.length > 0) throw invalid("Choose an outcome.");
  if (choice?.means === "revise" && !text) throw invalid("Say in the comment what should change.");
  if (!choice && !text && !question.form) throw invalid("Write your answer first.");
  const textsIn = ({ id, kind }: FormField): string[] => (kind === "choices" ? entered(id).split(",") : [entered(id)]);
  const data = formOf(question).read(textsIn, outcome);
  return { outcome, text, data, grant: pickedGrant(question, outcome, entered(GRANT))?.grant };
}

function controlsOf(question: Question, { entered = {}, confirm }: Redraw): Element[] {
  const { id: questionId, version, choices } = question;
  const kept = (id: string): string | undefined => (id in entered ? String(entered[id] ?? "") : undefined);
  const fields = formOf(question).fields.flatMap((field) => [
    fieldElement(field, kept(field.id)),
    ...(field.hint ? [{ ...textElement(note(field.hint, 200)), spacing: "none" }] : []),
  ]);
  const label = choices.length > 0 || question.form ? "Comment" : "Your answer";
  const comment = { type: "Input.Text", id: "comment", label, isMultiline: true, value: kept("comment") };
  const data = { questionId, version };
  const hasButtons = choices.length > 0 && choices.length <= MOST_BUTTONS;
  const buttons = choices.map(({ name, means }, outcome) => ({
    title: name,
    data: { ...data, outcome },
    style: means === "approve" ? "positive" : isObjection(question, name) ? "destructive" : undefined,
  }));
  const list = choiceSet("picked", "Decision", question.outcomes, { value: kept("picked") });
  const confirmed = confirm && { ...data, outcome: question.outcomes.indexOf(confirm.outcome), token: confirm.token };
  return [
    ...fields,
    ...(choices.length > MOST_BUTTONS ? [list] : []),
    comment,
    ...grantElements(question, kept(GRANT)),
    actionSet(hasButtons ? buttons : [{ title: "Send", data }]),
    ...(confirmed ? [actionSet([{ title: `I mean "${confirm.outcome}"`, data: confirmed }])] : []),
  ];
}

function grantElements(question: Question, picked: string | undefined): Element[] {
  const field = grantField(question);
  if (!field) return [];
  const terms = field.offered.map(({ label, description }) => note(`${label}: ${description}`, 1200));
  return [fieldElement(field, picked), ...terms.map((one) => ({ ...textElement(one), spacing: "small" }))];
}

function invalid(message: string): HandraiseError {
  return new HandraiseError("invalid_answer", message);
}
