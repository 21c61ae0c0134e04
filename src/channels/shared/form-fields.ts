import { HandraiseError, isHandraiseError } from "../../base/errors.js";
import type { FieldProblem } from "../../base/forms/problems.js";
import { type Member, type Schema, type Shape, shapeOf } from "../../base/forms/shape.js";
import { linesOf, textFromValue, UnreadableText, valueFromText } from "../../base/forms/text.js";
import type { Question } from "../../questions/types.js";

/** One input of a form. What has no simpler control is typed as JSON. */
export interface FormField {
  /** Safe to use as a control's name, whatever the field is called. */
  id: string;
  label: string;
  hint: string;
  /** `lines` is text of several lines. A `time` or `date-time` without an offset is in UTC. */
  kind: "text" | "lines" | "number" | "date" | "time" | "date-time" | "choice" | "choices" | "json";
  required: boolean;
  /** For `choice` and `choices`. A control gives the position of each option picked, as text. */
  options: Array<{ label: string; value: unknown }>;
  initial: string[];
}

/** A question's form as a flat list of inputs, for a dialog, a page without scripts or a prompt. */
export interface Form {
  /** Empty where the question has no form. */
  fields: FormField[];
  /** The answer's `data`. It throws `invalid_answer`, unless the outcome objects: then what was entered goes as it is. */
  read(enteredIn: (field: FormField) => string[], outcome?: string): unknown;
  /** What an error of `read` or of answering says about the fields, as a sentence for each field's id. */
  problemsIn(error: unknown): Record<string, string>;
}

type FormOwner = Pick<Question, "form" | "choices">;
type Part = { path: string[]; shape: Shape; isRequired: boolean } & (
  | { field: FormField; items: Shape | undefined }
  | { parts: Array<[Member["key"], Part]> }
);
type Input = Extract<Part, { field: FormField }>;

const MOST_FIELDS = 40;
const MOST_OPTIONS = 100;
const HINTS: Record<string, string> = {
  json: "Write it as JSON.",
  list: "One on each line.",
  pairs: "One on each line, as name: value.",
  time: "In UTC.",
};

/**
 * @example
 * const form = formOf(question);
 * const data = form.read((field) => submitted.getAll(field.id), outcome);
 */
export function formOf(question: FormOwner): Form {
  const { whole, inputs } = layOut(question.form);
  return {
    fields: inputs.map(({ field }) => field),
    read(enteredIn, outcome) {
      const entered = (field: FormField): string[] => enteredIn(field).filter((text) => text.trim() !== "");
      const objects = isObjection(question, outcome);
      if (!whole || (objects && inputs.every(({ field }) => entered(field).join() === field.initial.join())))
        return undefined;
      const problems: FieldProblem[] = [];
      const data = enteredValueOf(whole, (input) => {
        const texts = entered(input.field);
        try {
          return texts.length === 0 ? undefined : readInput(input, texts);
        } catch (error) {
          if (!(error instanceof UnreadableText)) throw error;
          problems.push({ path: input.path, message: error.message });
          return texts.join("\n");
        }
      });
      if (objects || problems.length === 0) return data ?? emptyValueOf(whole);
      const message = Object.values(sentencesFor(problems, inputs)).join(" ");
      throw new HandraiseError("invalid_answer", message, { details: { field: "data", problems } });
    },
    problemsIn(error) {
      const { field, problems = [] } = (isHandraiseError(error, "invalid_answer") && error.details) || {};
      return field === "data" ? sentencesFor(problems as FieldProblem[], inputs) : {};
    },
  };
}

export function isObjection({ choices }: Pick<Question, "choices">, outcome: string | undefined): boolean {
  return choices.some(({ name, means }) => name === outcome && (means === "reject" || means === "revise"));
}

/** Groups are opened out as deeply as fits in a dialog. */
function layOut(root: Schema | null, levels = 3): { whole?: Part; inputs: Input[] } {
  if (!root) return { inputs: [] };
  const inputs: Input[] = [];
  const partOf = (member: Member, path: string[], labels: string[], isNeeded: boolean, preset: unknown): Part => {
    const shape = shapeOf(member.schema, root);
    const initial = preset ?? shape.schema.default;
    const required = isNeeded && member.isRequired && !shape.isNullable;
    const members = path.length < levels && inputs.length <= MOST_FIELDS ? membersOf(shape, root) : undefined;
    const common = { path, shape, isRequired: member.isRequired };
    if (members) {
      const presets = new Map(Object.entries(initial ?? {}));
      const parts = members.map((one): [Member["key"], Part] => {
        const key = String(one.key);
        // A default inside a group that may be left out would fill that group in unasked.
        const schema = required ? one.schema : { ...one.schema, default: null };
        return [
          one.key,
          partOf({ ...one, schema }, [...path, key], [...labels, one.label], required, presets.get(key)),
        ];
      });
      return { ...common, parts };
    }
    const listed = shape.kind === "list" ? shapeOf(shape.items, root) : undefined;
    const items = listed?.kind === "text" || listed?.kind === "number" ? listed : undefined;
    const label = labels.join(": ") || shape.schema.title?.trim() || "Value";
    const field = { id: `field${inputs.length}`, label, required, ...controlOf(shape, items, initial) };
    inputs.push({ ...common, field, items });
    return { ...common, field, items };
  };
  const whole = partOf({ key: "", label: "", schema: root, isRequired: true }, [], [], true, undefined);
  return inputs.length > MOST_FIELDS ? layOut(root, levels - 1) : { whole, inputs };
}

/** A flat form cannot change with a choice, so it shows the fields of all variants, and says which each is for. */
function membersOf(shape: Shape, root: Schema): Member[] | undefined {
  if (shape.kind === "group") return shape.members;
  if (shape.kind !== "variants") return undefined;
  const all = shape.variants.flatMap(({ label, schema }) =>
    (membersOf(shapeOf(schema, root), root) ?? []).map((member) => ({ member, variant: label })),
  );
  return [...new Set(all.map(({ member }) => member.key))].map((key) => {
    const uses = all.filter(({ member }) => member.key === key);
    const isShared = uses.length === shape.variants.length;
    const only = isShared ? "" : ` (for ${uses.map(({ variant }) => variant).join(" or ")})`;
    const schemas = new Map(uses.map(({ member }) => [JSON.stringify(member.schema), member.schema]));
    return {
      key,
      label: `${uses[0]?.member.label}${only}`,
      schema: { anyOf: [...schemas.values()].map((schema) => ({ ...schema, title: undefined, default: undefined })) },
      isRequired: isShared && uses.every(({ member }) => member.isRequired),
    };
  });
}

function controlOf(
  shape: Shape,
  items: Shape | undefined,
  value: unknown,
): Omit<FormField, "id" | "label" | "required"> {
  const hinted = (how: string): string => [shape.schema.description, HINTS[how]].filter(Boolean).join(" ").trim();
  if ((shape.kind === "choice" || shape.kind === "choices") && shape.options.length <= MOST_OPTIONS) {
    const chosen = (shape.kind === "choices" ? [value].flat() : [value]).map((one) => JSON.stringify(one));
    const initial = shape.options.flatMap((one, at) => (chosen.includes(JSON.stringify(one.value)) ? String(at) : []));
    return { kind: shape.kind, hint: hinted(""), options: shape.options, initial };
  }
  const typed = (
    kind: FormField["kind"],
    how: string,
    text = textFromValue(shape, value),
  ): ReturnType<typeof controlOf> => ({
    kind,
    hint: hinted(how),
    options: [],
    initial: text === "" ? [] : [text],
  });
  if (items) return typed("lines", "list", [value ?? []].flat().join("\n"));
  if (shape.kind === "pairs") return typed("lines", "pairs");
  if (shape.kind === "number") return typed("number", "");
  if (shape.kind === "choice") return typed("text", "", String(value ?? ""));
  if (shape.kind !== "text") return typed("json", "json");
  if (shape.format === "time" || shape.format === "date-time") return typed(shape.format, "time");
  return typed(shape.format === "date" ? "date" : "text", "");
}

function readInput({ shape, field, items }: Input, texts: string[]): unknown {
  const [text = ""] = texts;
  const picked = (option: { value: unknown } | undefined): unknown => {
    if (!option) throw new UnreadableText("must be one of the options");
    return option.value;
  };
  if (field.kind === "choices") return texts.map((position) => picked(field.options[Number(position)]));
  if (field.kind === "choice") return picked(field.options[Number(text)]);
  if (shape.kind === "choice") return picked(shape.options.find(({ label }) => label === text.trim()));
  return items ? linesOf(text).map((line) => valueFromText(items, line)) : valueFromText(shape, text);
}

/** Undefined where nothing was entered in any of it. */
function enteredValueOf(part: Part, read: (input: Input) => unknown): unknown {
  if ("field" in part) return read(part);
  const values = part.parts.map(([, one]) => enteredValueOf(one, read));
  return values.every((value) => value === undefined) ? undefined : assemble(part, values);
}

function assemble({ parts }: Exclude<Part, Input>, values: unknown[]): unknown {
  const entries = parts.map(([key, one], at) => [key, values[at] ?? emptyValueOf(one)] as const);
  if (typeof parts[0]?.[0] === "number") return entries.map(([, value]) => value ?? null);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}

/** What a part that must be there stands for when it is left blank. */
function emptyValueOf(part: Part): unknown {
  if (!part.isRequired) return undefined;
  if (part.shape.isNullable) return null;
  if (!("field" in part)) return assemble(part, []);
  if (part.shape.kind === "pairs") return {};
  return part.shape.kind === "choices" || part.shape.kind === "list" ? [] : undefined;
}

function sentencesFor(problems: FieldProblem[], inputs: Input[]): Record<string, string> {
  const startsWith = (long: string[], short: string[]): boolean => short.every((step, at) => long[at] === step);
  const sentences: Record<string, string> = {};
  for (const { path, message } of problems) {
    const input = inputs.find((one) => startsWith(path, one.path) || startsWith(one.path, path));
    if (!input) continue;
    const inside = path
      .slice(input.path.length)
      .map((step) => (/^\d+$/.test(step) ? `item ${Number(step) + 1}` : step));
    sentences[input.field.id] ??= `${[input.field.label, ...inside].join(": ")} ${message}.`;
  }
  return sentences;
}
