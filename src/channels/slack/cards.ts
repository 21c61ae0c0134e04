import type { KnownBlock as Block, Button } from "@slack/web-api";
import { oneLine, printable } from "../../base/printable.js";
import type { Question } from "../../questions/types.js";
import { contentOf, factsOf, inboxUrl, settlementOf, whereToRead } from "../shared/wording.js";
import { escapeText, fitting, note, plainText, section } from "./text.js";

export const CHOOSE = "handraise_choose_";
export const OPEN_DIALOG = "handraise_open";

const SECTION = 3000;
const BUTTON = 75;
const MESSAGE = 1500;
const FACTS = 800;
const MOST_BUTTONS = 8;
const LISTED_IN_ONE = 20;

/** The sizes of the sections that show the content. Slack also limits a whole message, and does not say how. */
export const FULL = [SECTION, SECTION];
export const BRIEF = [600];

/** The message and content, with a plain mark and a way to the rest where either was cut. */
export function questionBlocks(question: Question, publicUrl: string | null, sizes = FULL): Block[] {
  const blocks: Block[] = [section(question.message, MESSAGE)];
  const content = contentOf(question);
  let rest = content;
  for (const size of sizes) {
    const part = fitting(rest, size);
    rest = rest.slice(part.length);
    if (part.trim() === "") continue;
    blocks.push({ type: "section", text: { type: "plain_text", text: escapeText(part), emoji: false } });
  }
  if (blocks.length > 1) blocks.splice(1, 0, { type: "divider" });
  const message = printable(question.message);
  if (rest.trim() === "" && fitting(message, MESSAGE) === message) return blocks;
  const url = inboxUrl(publicUrl, question);
  const cut = rest ? `Cut short: ${rest.length} of ${content.length} characters are not shown.` : "Cut short.";
  const mark = url
    ? note(cut, { url, label: "Read all of it before you decide" })
    : note(`${cut} Read all of it before you decide: ${whereToRead(null, question)}`);
  return [...blocks, mark];
}

export function openCard(
  question: Question,
  person: string | null,
  publicUrl: string | null,
  sizes: number[],
): Block[] {
  const { id, choices, form } = question;
  const described = choices.filter(({ description }) => description).map((one) => `${one.name}: ${one.description}`);
  const facts = [...factsOf(question, person), ...described].join("\n");
  const buttons = (choices.length > MOST_BUTTONS ? [] : choices).map(
    ({ name, means }, index): Button => ({
      ...button(name, `${CHOOSE}${index}`, id),
      style: means === "approve" ? "primary" : means === "reject" ? "danger" : undefined,
    }),
  );
  const label = buttons.length === 0 || form ? "Answer…" : "Answer with a comment…";
  const url = inboxUrl(publicUrl, question);
  return [
    ...questionBlocks(question, publicUrl, sizes),
    ...(facts ? [{ type: "context", elements: [plainText(facts, FACTS)] } satisfies Block] : []),
    { type: "actions", elements: [...buttons, button(label, OPEN_DIALOG, id)] },
    note(
      `${form ? "" : "Or reply in this thread. "}Question ${id}.`,
      url ? { url, label: "Open in the inbox" } : undefined,
    ),
  ];
}

export function closedCard(question: Question, publicUrl: string | null, sizes: number[]): Block[] {
  const comment = question.decision?.text?.trim();
  const result = settlementOf(question) + (comment ? `\n“${comment}”` : "");
  return [...questionBlocks(question, publicUrl, sizes), { type: "divider" }, section(result, MESSAGE)];
}

/** The blocks of each message. A line has no outcome buttons, because it does not show the content. */
export function digestMessages(questions: Question[]): Block[][] {
  const lines = questions.map(
    ({ id, message }): Block => ({
      ...section(oneLine(message, 150), 200),
      accessory: button("Review", OPEN_DIALOG, id),
    }),
  );
  const count = Math.ceil(lines.length / LISTED_IN_ONE);
  return Array.from({ length: count }, (_, index) => lines.slice(index * LISTED_IN_ONE, (index + 1) * LISTED_IN_ONE));
}

function button(label: string, action: string, questionId: string): Button {
  return { type: "button", text: plainText(label, BUTTON), action_id: action, value: questionId };
}
