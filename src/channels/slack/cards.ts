import type { KnownBlock as Block, Button } from "@slack/web-api";
import { oneLine, printable } from "../../base/printable.js";
import { type Briefing, briefing, isCode } from "../../questions/briefing.js";
import { conversationText } from "../../questions/remark-text.js";
import type { Question } from "../../questions/types.js";
import { grantChoices } from "../../rules/grants/offers.js";
import { describeSettlement, inboxUrl, isInboxOnly, whereToRead } from "../shared/wording.js";
import { fitting, note, plainText, preformatted, section, verbatim } from "./text.js";

export const CHOOSE = "handraise_choose_";
/** Followed by the position of the grant among the options of `grantField`. */
export const OFFER_GRANT = "handraise_grant_";
export const OPEN_DIALOG = "handraise_open";

const SECTION = 3000;
const BUTTON = 75;
const MESSAGE = 1500;
const FACTS = 800;
const MOST_BUTTONS = 8;
const LISTED_IN_ONE = 20;

/** The sizes of the sections that show the content and the remarks. Slack also limits a whole message, and does not say how. */
export const FULL: Sizes = { content: [SECTION, SECTION], remarks: 2000 };
export const BRIEF: Sizes = { content: [600], remarks: 600 };

export interface Sizes {
  content: number[];
  remarks: number;
}

/** A question and the version of it that a card or dialog shows, in the one string that Slack hands back. */
export function referenceTo({ id, version }: Question): string {
  return `${id}:${version}`;
}

/** A card from before versions has only the id, and showed no remarks. */
export function readReference(reference: string): { id: string; version: number } {
  const [id = "", version = 0] = reference.split(":");
  return { id, version: Number(version) };
}

/** The briefing, with a plain mark and a way to the rest where any of it was cut. */
export function briefingBlocks(question: Question, brief: Briefing, publicUrl: string | null, sizes = FULL): Block[] {
  const { message, content, remarks } = brief;
  const blocks: Block[] = [section(message, MESSAGE)];
  let rest = content?.text ?? "";
  for (const size of sizes.content) {
    const part = fitting(rest, size);
    rest = rest.slice(part.length);
    if (part.trim() !== "") blocks.push(isCode(content?.type) ? preformatted(part) : verbatim(part));
  }
  if (blocks.length > 1) blocks.splice(1, 0, { type: "divider" });
  const said = conversationText(remarks, (text) => fitting(text, sizes.remarks));
  if (said.text) blocks.push({ type: "divider" }, verbatim(said.text));
  const described = question.status === "open" ? question.choices.filter(({ description }) => description) : [];
  const lines = [...brief.facts.map(({ text }) => text), ...described.map((one) => `${one.name}: ${one.description}`)];
  const facts = printable(lines.join("\n"));
  if (facts) blocks.push({ type: "context", elements: [plainText(facts, FACTS)] });
  const isWhole = fitting(message, MESSAGE) === message && fitting(facts, FACTS) === facts && !said.isCut;
  if (isWhole && rest.trim() === "") return blocks;
  const cut = rest ? `Cut short: ${rest.length} of ${content?.text.length} characters are not shown.` : "Cut short.";
  const marks = said.isCut ? `${cut} More has been said than fits here.` : cut;
  const url = inboxUrl(publicUrl, question);
  const mark = url
    ? note(marks, { url, label: "Read all of it before you decide" })
    : note(`${marks} Read all of it before you decide: ${whereToRead(null, question)}`);
  return [...blocks, mark];
}

export function openCard(question: Question, person: string | null, publicUrl: string | null, sizes: Sizes): Block[] {
  const { id, choices, form } = question;
  const buttons = (choices.length > MOST_BUTTONS ? [] : choices).map(
    ({ name, means }, index): Button => ({
      ...button(name, `${CHOOSE}${index}`, question),
      style: means === "approve" ? "primary" : means === "reject" ? "danger" : undefined,
    }),
  );
  const label = buttons.length === 0 || form ? "Answer…" : "Answer with a comment…";
  const url = inboxUrl(publicUrl, question);
  const brief = briefingBlocks(question, briefing(question, { person }), publicUrl, sizes);
  if (isInboxOnly(question))
    return [...brief, note(`Question ${id}.`, url ? { url, label: "Answer in the inbox" } : undefined)];
  return [
    ...brief,
    { type: "actions", elements: [...buttons, button(label, OPEN_DIALOG, question)] },
    ...grantButtons(question),
    note(
      `${form ? "" : "Or reply in this thread. "}Question ${id}.`,
      url ? { url, label: "Open in the inbox" } : undefined,
    ),
  ];
}

/** Each opens the dialog, which says in full what the grant will allow. */
function grantButtons(question: Question): Block[] {
  const elements = grantChoices(question).map(({ label }, index) =>
    button(label, `${OFFER_GRANT}${index + 1}`, question),
  );
  return elements.length === 0 ? [] : [note("Approve, and more like this:"), { type: "actions", elements }];
}

export function closedCard(question: Question, publicUrl: string | null, sizes: Sizes): Block[] {
  const comment = question.decision?.text?.trim();
  const result = describeSettlement(question) + (comment ? `\n“${comment}”` : "");
  const brief = { ...briefing(question), remarks: [], facts: [] };
  return [...briefingBlocks(question, brief, publicUrl, sizes), { type: "divider" }, section(result, MESSAGE)];
}

/** The blocks of each message. A line has no outcome buttons, because it does not show the content. */
export function digestMessages(questions: Question[]): Block[][] {
  const lines = questions.map(
    (question): Block => ({
      ...section(oneLine(question.message, 150), 200),
      accessory: button("Review", OPEN_DIALOG, question),
    }),
  );
  const count = Math.ceil(lines.length / LISTED_IN_ONE);
  return Array.from({ length: count }, (_, index) => lines.slice(index * LISTED_IN_ONE, (index + 1) * LISTED_IN_ONE));
}

function button(label: string, action: string, question: Question): Button {
  return { type: "button", text: plainText(label, BUTTON), action_id: action, value: referenceTo(question) };
}
