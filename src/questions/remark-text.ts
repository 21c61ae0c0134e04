import { listFiles, type Remark } from "./briefing.js";

/** A remark in plain text. A bar beside each line keeps what one person wrote from passing for another's remark. */
export function remarkText({ heading, text, edited, data, attachments, isNew }: Remark): string {
  const parts = [
    text,
    edited && `Changed the content to:\n${edited.text}`,
    data && `Filled in:\n${data.text}`,
    attachments.length > 0 && `Attached: ${listFiles(attachments)}`,
  ];
  const body = parts.filter(Boolean).join("\n");
  return `${isNew ? "New: " : ""}${heading}${body ? `:\n${body.replace(/^/gm, "  │ ")}` : "."}`;
}

/**
 * As much of a conversation as a message has room for, the latest remarks before any others. `fitting` gives the start
 * of a text that fits. Where it `isCut`, the message has to say so and lead to the rest.
 */
export function conversationText(
  remarks: readonly Remark[],
  fitting: (text: string) => string,
): { text: string; isCut: boolean } {
  let text = "";
  for (const remark of remarks.toReversed()) {
    const longer = text ? `${remarkText(remark)}\n${text}` : remarkText(remark);
    const start = fitting(longer);
    if (start !== longer) return { text: text || start, isCut: true };
    text = longer;
  }
  return { text, isCut: false };
}
