import { printable } from "../../base/printable.js";
import { briefing, type Viewer } from "../../questions/briefing.js";
import { conversationText } from "../../questions/remark-text.js";
import type { Question } from "../../questions/types.js";
import { describeSettlement, inboxUrl, truncate, whereToRead } from "./wording.js";

/** A piece of a message. Anyone may have written its text, so draw it as it is: no markup, and no mention. */
export interface Paragraph {
  /** `code` keeps its white space, in a fixed-width font. The text of a `link` is an address of this server. */
  kind: "heading" | "text" | "code" | "link";
  text: string;
}

const LONGEST_NOTE = 500;

/** A sentence or two for a person, such as what came of their answer. */
export function note(text: string, most: number = LONGEST_NOTE): Paragraph {
  const shown = printable(truncate(text, most + 1));
  return { kind: "text", text: shown.length > most ? `${truncate(shown, most - 1)}…` : shown };
}

/** Words that end by saying where the whole question is. */
export function leadTo(words: string, question: Question, publicUrl: string | null): Paragraph[] {
  const url = inboxUrl(publicUrl, question);
  return url ? [note(words), { kind: "link", text: url }] : [note(`${words} ${whereToRead(null, question)}`)];
}

/**
 * The briefing in `room` characters, and after it a mark and a way to the rest if any was cut. For a settled question
 * it gives what was asked and how it ended.
 */
export function paragraphsOf(question: Question, viewer: Viewer, publicUrl: string | null, room: number): Paragraph[] {
  const isOpen = question.status === "open";
  const { message, content, remarks, facts } = briefing(question, viewer);
  const described = question.choices.filter(({ description }) => description);
  const notes = isOpen
    ? [...facts.map(({ text }) => text), ...described.map(({ name, description }) => `${name}: ${description}`)]
    : [];
  const said = isOpen ? remarks : [];
  const whole = {
    message,
    content: content?.text ?? "",
    said: conversationText(said, (text) => truncate(text, room)).text,
    notes: printable(notes.join("\n")),
  };
  const most = fairShare(Object.values(whole), room);
  const conversation = conversationText(said, (text) => truncate(text, most));
  const paragraphs: Paragraph[] = [
    { kind: "heading", text: truncate(whole.message, most) },
    { kind: "code", text: truncate(whole.content, most) },
    { kind: "text", text: conversation.text },
    { kind: "text", text: truncate(whole.notes, most) },
  ];
  const isCut = conversation.isCut || Object.values(whole).some(({ length }) => length > most);
  const mark = isOpen ? "Cut short. Read all of it before you decide:" : "Cut short. All of it:";
  return [
    ...paragraphs.filter(({ text }) => text.trim() !== ""),
    ...(isCut ? leadTo(mark, question, publicUrl) : []),
    ...(isOpen ? [] : [settlementOf(question)]),
  ];
}

export function settlementOf(question: Question): Paragraph {
  const comment = question.decision?.text?.trim();
  return note(describeSettlement(question) + (comment ? `\n“${comment}”` : ""));
}

/** The greatest length to which the long texts can be cut, so that all fit and the short ones stay whole. */
function fairShare(texts: string[], room: number): number {
  const lengths = texts.map(({ length }) => length).sort((one, other) => one - other);
  let left = room;
  for (const [position, length] of lengths.entries()) {
    const share = Math.floor(left / (lengths.length - position));
    if (length > share) return share;
    left -= length;
  }
  return room;
}
