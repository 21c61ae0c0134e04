import { HandraiseError } from "../../base/errors.js";
import { InexactJson, isExactNumber, parseExactJson } from "../../base/exact-json.js";
import { isRecord } from "../../base/options.js";
import type { JsonSchema } from "../../base/schemas.js";
import { toText } from "../../base/values.js";
import type { Question } from "../../questions/types.js";

/** One input of a form. What has no simpler control is typed as JSON. */
export interface FormField {
  /** Safe to use as a control's name, whatever the key is. */
  id: string;
  /** Null where the field is the whole of the data. */
  key: string | null;
  label: string;
  hint: string;
  kind: "text" | "number" | "choice" | "choices" | "json";
  required: boolean;
  /** For `choice` and `choices`. A control gives the position of each option picked. */
  options: Array<{ label: string; value: unknown }>;
  initial: string[];
}

const MOST_FIELDS = 40;
const MOST_OPTIONS = 100;
const YES_OR_NO = [
  { label: "Yes", value: true },
  { label: "No", value: false },
];

export function formFieldsOf(form: JsonSchema | null): FormField[] {
  if (!form) return [];
  const properties = isRecord(form.properties) ? Object.entries(form.properties) : [];
  if (properties.length === 0 || properties.length > MOST_FIELDS) return [fieldOf(form, null, 0, true)];
  const required = Array.isArray(form.required) ? form.required : [];
  return properties.map(([key, schema], index) =>
    fieldOf(isRecord(schema) ? schema : {}, key, index, required.includes(key)),
  );
}

/**
 * The answer's `data`, from what was entered in each control. Someone who objects need not fill the form in, so if
 * they left it unchanged there is no data.
 */
export function formDataOf(fields: FormField[], enteredIn: (field: FormField) => string[], objects: boolean): unknown {
  const entries = fields.map((field) => ({ field, entered: enteredIn(field).filter((text) => text.trim() !== "") }));
  if (objects && entries.every(({ field, entered }) => entered.join() === field.initial.join())) return undefined;
  const filled = entries
    .filter(({ field, entered }) => entered.length > 0 || (field.kind === "choices" && field.required))
    .map(({ field, entered }) => [field.key, readField(field, entered)] as const);
  if (fields[0]?.key === null) return filled[0]?.[1];
  return filled.length === 0 ? undefined : Object.fromEntries(filled);
}

export function isObjection({ choices }: Question, outcome: string | undefined): boolean {
  return choices.some(({ name, means }) => name === outcome && (means === "reject" || means === "revise"));
}

function fieldOf(schema: JsonSchema, key: string | null, index: number, required: boolean): FormField {
  const many = schema.type === "array" && isRecord(schema.items) ? optionsOf(schema.items) : [];
  const options = many.length > 0 ? many : optionsOf(schema);
  const type = [schema.type].flat().find((name) => name !== "null");
  const simple = type === "string" ? "text" : type === "number" || type === "integer" ? "number" : "json";
  const kind = many.length > 0 ? "choices" : options.length > 0 ? "choice" : simple;
  const hint = [schema.description, kind === "json" && "Write it as JSON."].filter((part) => typeof part === "string");
  const label = (typeof schema.title === "string" && schema.title.trim()) || key?.trim() || "Value";
  const initial = initialOf(schema.default, kind, options);
  return { id: `field${index}`, key, label, hint: hint.join(" ").trim(), kind, required, options, initial };
}

function optionsOf(schema: JsonSchema): FormField["options"] {
  if (schema.type === "boolean") return YES_OR_NO;
  const values: unknown[] = Array.isArray(schema.enum) && schema.enum.length <= MOST_OPTIONS ? schema.enum : [];
  return values.map((value) => ({ label: toText(value).trim() || "(blank)", value }));
}

function initialOf(value: unknown, kind: FormField["kind"], options: FormField["options"]): string[] {
  if (value === undefined || value === null || value === "") return [];
  if (options.length === 0) return [kind === "json" ? JSON.stringify(value) : String(value)];
  const chosen: unknown[] = [value].flat();
  return options.flatMap((option, index) => (chosen.includes(option.value) ? [String(index)] : []));
}

function readField(field: FormField, entered: string[]): unknown {
  const [text = ""] = entered;
  const refuse = (problem: string): never => {
    throw new HandraiseError("invalid_answer", `${field.label} ${problem}.`, { details: { control: field.id } });
  };
  if (field.kind === "text") return text;
  if (field.kind === "number") {
    if (!/^[-+]?(?:\d+(?:\.\d*)?|\.\d+)$/.test(text.trim())) refuse("must be a number, such as 12.5");
    return isExactNumber(text.trim()) ? Number(text) : refuse("has too many digits to be kept exactly");
  }
  if (field.kind === "json") {
    try {
      return parseExactJson(text);
    } catch (error) {
      return refuse(
        error instanceof InexactJson ? `cannot be read. ${error.message.slice(0, -1)}` : "is not valid JSON",
      );
    }
  }
  const picked = entered.map((position) => (field.options[Number(position)] ?? refuse("has no such option")).value);
  return field.kind === "choices" ? picked : picked[0];
}
