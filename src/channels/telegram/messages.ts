import { oneLine } from "../../base/printable.js";
import type { Viewer } from "../../questions/briefing.js";
import type { Question } from "../../questions/types.js";
import { grantChoices } from "../../rules/grants/offers.js";
import { isObjection } from "../shared/form-fields.js";
import { leadTo, note, type Paragraph, paragraphsOf } from "../shared/paragraphs.js";
import type { Shown } from "../shared/responder.js";
import { isInboxOnly, whereToFindMore } from "../shared/wording.js";

export interface Button {
  text: string;
  callback_data: string;
}

/** The fields of `sendMessage` and `editMessageText`. */
export interface Outgoing {
  text: string;
  entities: Array<{ type: string; offset: number; length: number }>;
  link_preview_options: { is_disabled: true };
  reply_markup?: { inline_keyboard: Button[][] } | { force_reply: true };
}

/** `outcome` and `grant` take the position of one. `grants` lists the grants on offer, and `show` sends the question. */
const VERBS = ["outcome", "grant", "grants", "show"] as const;
export type Command = Shown & { verb: (typeof VERBS)[number]; position: number };

/** A message holds 4,096 characters. The rest of them are for a notice, the mark of a cut, and how to answer. */
const ROOM = 2900;
const MOST_BUTTONS = 40;
const LABEL = 60;
/** Telegram makes these into mentions, commands and links, except inside code. */
const ACTIVE = /[@/#]|\w\.[a-z]{2}/i;

/** There is no `parse_mode`, so no character is markup. */
export function compose(paragraphs: Paragraph[], buttons: Button[][] = []): Outgoing {
  const entities: Outgoing["entities"] = [];
  let offset = 0;
  for (const { kind, text } of paragraphs) {
    const isInert = kind === "code" || (kind !== "link" && ACTIVE.test(text));
    if (isInert || kind === "heading") entities.push({ type: isInert ? "pre" : "bold", offset, length: text.length });
    offset += text.length + 2;
  }
  return {
    text: paragraphs.map(({ text }) => text).join("\n\n"),
    entities,
    link_preview_options: { is_disabled: true },
    ...(buttons.length > 0 && { reply_markup: { inline_keyboard: buttons } }),
  };
}

export function card(question: Question, viewer: Viewer, publicUrl: string | null, notice?: string): Outgoing {
  const paragraphs = [...(notice ? [note(notice, 200)] : []), ...paragraphsOf(question, viewer, publicUrl, ROOM)];
  if (question.status !== "open") return compose(paragraphs);
  if (isInboxOnly(question)) return compose([...paragraphs, ...leadTo("Open it here:", question, publicUrl)]);
  const { outcomes, form } = question;
  const shown = { questionId: question.id, version: question.version };
  const buttons = outcomes.flatMap((name, position) =>
    form && !isObjection(question, name) ? [] : [button(name, { ...shown, verb: "outcome", position })],
  );
  const fitsInRow = buttons.length <= 3 && buttons.every(({ text }) => text.length <= 12);
  const rows = buttons.length > MOST_BUTTONS ? [] : fitsInRow ? [buttons] : buttons.map((one) => [one]);
  if (grantChoices(question).length > 0) rows.push([button("Allow more like this…", { ...shown, verb: "grants" })]);
  const ending = form
    ? leadTo("This question has a form. Fill it in here:", question, publicUrl)
    : buttons.length > MOST_BUTTONS
      ? leadTo("Reply to this message with one of the outcomes, which are listed here:", question, publicUrl)
      : [note(`${buttons.length > 0 ? "Choose below, or reply" : "Reply"} to this message.`)];
  return compose(
    [...paragraphs, ...ending],
    rows.filter((row) => row.length > 0),
  );
}

/** A button has no room to say what a grant allows, so the text does. */
export function grantOffer(question: Question, shown: Shown): Outgoing {
  const choices = grantChoices(question);
  const terms = choices.map(({ description }, at) => note(`${at + 1}. ${description}`, 1200));
  return compose(
    [{ kind: "heading", text: `Approve "${oneLine(question.message, 150)}", and allow more like it?` }, ...terms],
    choices.map(({ label }, position) => [button(`${position + 1}. ${label}`, { ...shown, verb: "grant", position })]),
  );
}

/** A line has no outcome buttons, because it does not show the content. */
export function digest(message: string, questions: Question[], more: number, publicUrl: string | null): Outgoing {
  const heading = note(more > 0 ? `${message}\n${whereToFindMore(publicUrl, more)}` : message);
  const rows = questions.map(({ id, message }) => [button(message, { questionId: id, version: 0, verb: "show" })]);
  return compose([heading], rows);
}

export function button(label: string, command: Omit<Command, "position"> & { position?: number }): Button {
  const { verb, position = 0, version, questionId } = command;
  return { text: oneLine(label, LABEL) || "(blank)", callback_data: [verb, position, version, questionId].join(":") };
}

/** A client can send any data that it likes. This names an action, and proves nothing. */
export function readCommand(data = ""): Command | undefined {
  const [, word, position, version, questionId] = /^([a-z]+):(\d{1,4}):(\d{1,9}):([\w-]+)$/.exec(data) ?? [];
  const verb = VERBS.find((one) => one === word);
  return verb && questionId ? { verb, position: Number(position), version: Number(version), questionId } : undefined;
}
