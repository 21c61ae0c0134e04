import { oneLine } from "../../base/printable.js";
import type { FormField } from "../shared/form-fields.js";
import type { Paragraph } from "../shared/paragraphs.js";

export type Element = { type: string } & Record<string, unknown>;
export type Card = { type: "AdaptiveCard"; version: string; body: Element[] };

const LABEL = 150;
const NO_BREAK_SPACE = "\u00a0";

export function cardOf(body: Element[]): Card {
  return { type: "AdaptiveCard", version: "1.5", body };
}

/** A `TextBlock` reads Markdown and a `TextRun` does not, so all text is drawn in runs. */
export function textElement({ kind, text }: Paragraph, color?: "attention"): Element {
  const style = {
    heading: { weight: "bolder", size: "medium" },
    code: { fontType: "monospace" },
    link: { selectAction: { type: "Action.OpenUrl", url: text } },
    text: { color },
  }[kind];
  // A card is drawn as HTML, which would drop indentation.
  const spaced = text.replaceAll("\t", "    ").replace(/^ +| {2,}/gm, ({ length }) => NO_BREAK_SPACE.repeat(length));
  // Even a run replaces {{DATE(...)}} and {{TIME(...)}}, unless it ends between the braces.
  const runs = spaced.split(/(?<=\{)(?=\{(?:DATE|TIME)\()/i);
  return { type: "RichTextBlock", inlines: runs.map((run) => ({ type: "TextRun", text: run, ...style })) };
}

/** Old clients know only `Action.Submit`, and fall back to it only inside an `ActionSet`. */
export function actionSet(buttons: Array<{ title: string; data: object; style?: string }>): Element {
  const actions = buttons.map(({ title, ...rest }) => {
    const action = { title: oneLine(title, LABEL) || "(blank)", ...rest };
    return { type: "Action.Execute", verb: "handraise", ...action, fallback: { type: "Action.Submit", ...action } };
  });
  return { type: "ActionSet", actions };
}

/** Each choice's value is its position. Only the compact style draws titles without Markdown. */
export function choiceSet(id: string, label: string, titles: string[], more: object = {}): Element {
  const choices = titles.map((title, at) => ({ title: oneLine(title, LABEL) || "(blank)", value: String(at) }));
  return { type: "Input.ChoiceSet", id, label, style: "compact", choices, ...more };
}

/** None is `isRequired`, because someone who objects need not finish the form. */
export function fieldElement(
  { id, kind, required, options, ...field }: FormField,
  entered: string | undefined,
): Element {
  const label = oneLine(field.label, LABEL) + (required ? " (required)" : "");
  const value = entered ?? field.initial.join(",");
  if (kind === "choice" || kind === "choices") {
    const titles = options.map((option) => option.label);
    return choiceSet(id, label, titles, { value, isMultiSelect: kind === "choices" });
  }
  if (kind === "date" || kind === "time")
    return { type: kind === "date" ? "Input.Date" : "Input.Time", id, label, value };
  return { type: "Input.Text", id, label, value, isMultiline: kind === "lines" || kind === "json" };
}
