import { oneLine, printable } from "../../base/printable.js";
import { type Json, toPlainJson } from "../../base/values.js";
import { briefing, type ShownValue } from "../../questions/briefing.js";
import { remarkText } from "../../questions/remark-text.js";
import type { Hold, Question } from "../../questions/types.js";

const HOLDS: Record<Hold["why"], string> = {
  hours: "once they are at work",
  leave: "after their leave",
  limit: "once they are under their limit",
  digest: "in a digest",
  flood: "in a digest",
};

/** Text that, without quotes, would pass for another value or lose the spaces at its ends. */
const MISTAKABLE = /^(?:|null|true|false|\[\]|\{\}|[ \t].*|.*[ \t])$/;

/** Text as it is, and other values as indented `key: value` lines. */
export function renderValue(value: unknown): string {
  return printable(typeof value === "string" ? value : linesOf(toPlainJson(value)).join("\n"));
}

function linesOf(value: Json): string[] {
  if (typeof value === "string") return MISTAKABLE.test(value) ? [JSON.stringify(value)] : value.split("\n");
  if (typeof value !== "object" || value === null || Object.keys(value).length === 0) return [JSON.stringify(value)];
  if (Array.isArray(value))
    return value.flatMap((item) => linesOf(item).map((line, index) => (index ? "  " : "- ") + line));
  return Object.entries(value).flatMap(([key, field]) => {
    const lines = linesOf(field);
    const name = key.replaceAll("\n", "\\n");
    const isNested = typeof field === "object" && field !== null && Object.keys(field).length > 0;
    return isNested || lines.length > 1 ? [`${name}:`, ...lines.map((line) => `  ${line}`)] : [`${name}: ${lines[0]}`];
  });
}

/** A bar beside each line keeps content from passing for the prompt around it. */
export function quoted(value: unknown): string {
  return renderValue(value).replace(/^/gm, "  │ ");
}

/** The whole briefing, with nothing cut, and how the question stands. */
export function renderQuestion(question: Question): string {
  const { id, kind, status, claimedBy } = question;
  const { version, message, content, remarks, facts } = briefing(question);
  const title = [`Question ${id}`, kind, version > 1 && `version ${version}`];
  const parts = [
    `── ${title.filter(Boolean).join(" · ")} ──`,
    content && renderContent(content),
    renderPreReview(question),
    ...remarks.map(remarkText),
    ...renderAudience(question),
    status === "open" && claimedBy && `Claimed by ${claimedBy}.`,
    ...facts.filter(({ about }) => about !== "lessons").map(({ text }) => text),
    message,
    renderChoices(question),
  ];
  return printable(parts.filter(Boolean).join("\n"));
}

export function renderContent({ type, text, value }: ShownValue): string {
  return quoted(type === "data" ? value : text);
}

export function renderChoices({ choices, defaultOutcome }: Question): string {
  const lines = choices.map(({ name, description }, index) => {
    const notes = [description && oneLine(description, 200), name === defaultOutcome && "taken for an empty reply"];
    const note = notes.filter(Boolean).join("; ");
    return `  ${index + 1}) ${oneLine(name, 200)}${note && ` (${note})`}`;
  });
  return lines.join("\n");
}

function renderPreReview({ preReview }: Question): string {
  if (!preReview) return "";
  const lessons = preReview.lessons.map(({ text }) => `  - ${oneLine(text, 2000)}`);
  switch (preReview.status) {
    case "revised":
      return ["Lessons changed this draft:", ...lessons, "It was:", quoted(preReview.original)].join("\n");
    case "failed":
      return `This draft was NOT checked against earlier lessons: ${oneLine(preReview.error ?? "the model failed", 300)}`;
    default:
      return [
        preReview.status === "notes" ? "Notes from earlier reviews:" : "Checked against these lessons:",
        ...lessons,
      ].join("\n");
  }
}

/** Follows a person's name. */
export function renderHold(held: Hold | undefined): string {
  return held ? `, told ${HOLDS[held.why]}${held.until ? ` (${held.until})` : ""}` : "";
}

/** Who has the question and why, who has not been told yet, and whether too few people have it. */
export function renderAudience({ status, assignments, alert }: Question): string[] {
  const isOpen = status === "open";
  const lines = assignments.map(
    ({ person, reasons, held }) =>
      `Assigned to ${person}${isOpen ? renderHold(held) : ""}: ${reasons.join("; ").replace(/\.$/, "")}.`,
  );
  return isOpen && alert ? [...lines, `Alert: ${alert}`] : lines;
}
