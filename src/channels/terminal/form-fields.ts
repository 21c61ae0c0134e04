import { exactJsonOr } from "../../base/exact-json.js";
import { isRecord } from "../../base/options.js";
import { printable } from "../../base/printable.js";
import type { Question } from "../../questions/types.js";
import { type FormField, formOf } from "../shared/form-fields.js";

/** Undefined when input ends first. */
type Ask = (prompt: string) => Promise<string | undefined>;

const EXAMPLES: Partial<Record<FormField["kind"], string>> = {
  number: "number",
  date: "such as 2030-01-31",
  time: "such as 09:30",
  "date-time": "such as 2030-01-31 09:30",
};

/** Asks for a form a field at a time. A JSON object on the first line fills in all of it. */
export async function askForm(question: Question, ask: Ask): Promise<{ data: unknown } | undefined> {
  const form = formOf(question);
  const entered = new Map<FormField, string[]>();
  for (const [index, field] of form.fields.entries()) {
    const line = await ask(promptFor(field));
    if (line === undefined) return undefined;
    const mayBeWhole = index === 0 && field.kind !== "json" && question.form?.type !== "string";
    const whole = mayBeWhole ? exactJsonOr(line) : undefined;
    if (isRecord(whole)) return { data: whole };
    entered.set(field, line.trim() === "" ? field.initial : enteredBy(line.trim(), field));
  }
  return { data: form.read((field) => entered.get(field) ?? []) };
}

function promptFor({ label, hint, kind, options, required, initial }: FormField): string {
  const preset = initial.map((text) => options[Number(text)]?.label ?? text).join(", ");
  const hints = [
    hint.replace("One on each line", "Separated by semicolons").replace(/\.$/, ""),
    options.map((option) => option.label).join(" | ") || EXAMPLES[kind],
    kind === "choices" && "any, separated by commas",
    preset ? `Enter for ${preset}` : !required && "optional",
  ].filter(Boolean);
  return printable(`${label}${hints.length > 0 ? ` (${hints.join("; ")})` : ""}: `);
}

/** A line as the control for that field would give it. A JSON list or object is taken too. */
function enteredBy(line: string, { kind, options }: FormField): string[] {
  const json = /^[[{]/.test(line) && (kind === "lines" || kind === "choices") ? exactJsonOr(line) : undefined;
  const listed = Array.isArray(json) ? json.map(String) : undefined;
  if (kind === "lines") {
    const pairs = isRecord(json) ? Object.entries(json).map((pair) => pair.join(": ")) : undefined;
    return [(listed ?? pairs ?? line.split(/\s*;\s*/)).join("\n")];
  }
  if (options.length === 0) return [line];
  return (kind === "choices" ? (listed ?? line.split(/\s*,\s*/)) : [line]).map((word) => {
    const exact = options.findIndex(({ label, value }) => label === word || String(value) === word);
    const isLoosely = ({ label, value }: FormField["options"][number]): boolean =>
      [label, typeof value === "boolean" ? label.charAt(0) : label].some(
        (name) => name.toLowerCase() === word.toLowerCase(),
      );
    return String(exact >= 0 ? exact : options.findIndex(isLoosely));
  });
}
