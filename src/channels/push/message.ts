import { oneLine, printable } from "../../base/printable.js";
import type { Notification } from "../../delivery/channel.js";
import { briefing } from "../../questions/briefing.js";
import { remarkText } from "../../questions/remark-text.js";
import type { Question } from "../../questions/types.js";

/** What the inbox's service worker shows. A tap opens `path`, under the inbox that the device subscribed from. */
export interface PushMessage {
  title: string;
  body: string;
  /** A message replaces an earlier one with the same tag. */
  tag: string;
  path: string;
}

/** A push holds about 4,000 bytes, and a character may take six in JSON. */
const LONGEST_TITLE = 120;
const LONGEST_BODY = 450;
const SHORTEST_PART = 90;

export function questionMessage(question: Question, person: string | null, publicUrl: string | null): PushMessage {
  const { message, content, remarks, facts } = briefing(question, { person });
  const path = `questions/${question.id}`;
  const deadline = facts.find(({ about }) => about === "deadline")?.text;
  const said = remarks.map(remarkText).join("\n");
  const parts = [content?.text, said, deadline, printable(question.outcomes.join(" / "))].filter(
    (part) => !!part,
  ) as string[];
  const isLong = parts.join("\n").length > LONGEST_BODY;
  const shown = isLong ? parts.map((part) => oneLine(part, SHORTEST_PART)) : parts;
  if (isLong) shown.push(`Tap to read all of it${publicUrl ? ` at ${publicUrl}` : ""}.`);
  return { title: oneLine(message, LONGEST_TITLE), body: shown.join("\n"), tag: question.id, path };
}

export function notificationMessage({ type, message, questions, more, approved }: Notification): PushMessage {
  if (approved) {
    const body = oneLine(message, LONGEST_BODY);
    return { title: "What you approved has failed", body, tag: approved.id, path: `questions/${approved.id}` };
  }
  const [only, second] = questions;
  const listed = questions.map((question) => oneLine(question.message, SHORTEST_PART)).join("\n");
  const body = [...listed].slice(0, LONGEST_BODY).join("") + (listed.length > LONGEST_BODY || more > 0 ? "…" : "");
  const isOne = only !== undefined && second === undefined && more === 0;
  return {
    title: oneLine(message, LONGEST_TITLE),
    body,
    tag: isOne ? only.id : type,
    path: isOne ? `questions/${only.id}` : "",
  };
}

/** For a server whose questions must not show on a lock screen. */
export function withoutContent(message: PushMessage): PushMessage {
  return { ...message, title: "Handraise", body: "Something is waiting for your answer." };
}
