import { formatDuration } from "../../base/duration.js";
import { formatBytes } from "../../base/limits.js";
import { oneLine, printable } from "../../base/printable.js";
import { type Json, toPlainJson } from "../../base/values.js";
import type { Hold, Question } from "../../questions/types.js";

const HOLDS: Record<Hold["why"], string> = {
  hours: "once they are at work",
  leave: "after their leave",
  limit: "once they are under their limit",
  digest: "in a digest",
  flood: "in a digest",
};

/** Text as it is, and other values as indented `key: value` lines. */
export function renderValue(value: unknown): string {
  return printable(typeof value === "string" ? value : linesOf(toPlainJson(value)).join("\n"));
}

function linesOf(value: Json): string[] {
  if (typeof value === "string") return value === "" ? ['""'] : value.split("\n");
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

/** All that a person needs to decide, with nothing left out of the content. */
export function renderQuestion(question: Question, now: number): string {
  const { id, kind, message, content, attachments, comments } = question;
  const parts = [
    `── Question ${id}${kind ? ` · ${kind}` : ""} ──`,
    content === null ? "" : quoted(content),
    renderPreReview(question),
    ...attachments.map(({ name, size }) => `Attached: ${name} (${formatBytes(size)})`),
    ...comments.map(({ by, text }) => `${by} wrote:\n${quoted(text)}`),
    ...notesOn(question, now),
    message,
    renderChoices(question),
  ];
  return printable(parts.filter((part) => part !== "").join("\n"));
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

function notesOn(question: Question, now: number): string[] {
  const { status, deadline, onExpiry, quorum, answers, claimedBy } = question;
  const notes = renderAudience(question);
  if (status !== "open") return notes;
  if (claimedBy) notes.push(`Claimed by ${claimedBy}.`);
  if (quorum && quorum.approvals > 1) {
    const votes = answers.filter(({ counted }) => counted).map(({ by, outcome }) => `${by}: ${outcome ?? "answered"}`);
    notes.push(`${quorum.approvals} people must agree. So far: ${votes.join(", ") || "nobody"}.`);
  }
  if (deadline) {
    const then = onExpiry === null ? "it expires" : `it is decided as "${onExpiry}"`;
    notes.push(`Without an answer in ${formatDuration(Date.parse(deadline) - now)}, ${then}.`);
  }
  return notes;
}
