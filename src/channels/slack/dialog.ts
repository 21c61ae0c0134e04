import type { InputBlock, ModalView } from "@slack/web-api";
import { briefing, type Viewer } from "../../questions/briefing.js";
import type { AnswerInput, Question } from "../../questions/types.js";
import type { GrantChoice } from "../../rules/grants/offers.js";
import { type FormField, formOf } from "../shared/form-fields.js";
import { GRANT, grantField, pickedGrant } from "../shared/grant-field.js";
import { briefingBlocks, referenceTo } from "./cards.js";
import { plainText, section } from "./text.js";

export const DIALOG = "handraise_answer";
/** The block that every dialog has, and so the one that shows an error which is about no other. */
export const COMMENT = "comment";
const OUTCOME = "outcome";
const VALUE = "value";
const LONGEST_INPUT = 3000;
const MOST_OPTIONS = 100;

interface Entered {
  value?: string | null;
  selected_date?: string | null;
  selected_time?: string | null;
  /** In seconds since 1970. */
  selected_date_time?: number | null;
  selected_option?: { value: string } | null;
  selected_options?: Array<{ value: string }>;
}
export type DialogState = Record<string, Record<string, Entered> | undefined>;

interface DialogOptions extends Viewer {
  /** The position of the outcome whose button opened it. */
  chosen?: number;
  /** The position of the grant whose button opened it. */
  grant?: number;
  /** Why the person is asked again. */
  notice?: string;
  /** Set where the notice asks for a confirmation, and comes back as the id of its block. */
  confirmation?: string;
  /** What they had entered, in the dialog that this one replaces. */
  state?: DialogState;
}

export function dialogFor(question: Question, publicUrl: string | null, options: DialogOptions): ModalView {
  const { choices, form } = question;
  const { chosen, grant = 0, notice, confirmation, state } = options;
  const filled = (field: FormField): FormField => (state ? { ...field, initial: enteredIn(state, field.id) } : field);
  const outcome: FormField = {
    id: OUTCOME,
    label: "Decision",
    hint: "",
    kind: choices.length > MOST_OPTIONS ? "text" : "choice",
    required: true,
    options: choices.map(({ name }) => ({ label: name, value: name })),
    initial: chosen === undefined ? [] : [String(chosen)],
  };
  const grants = grantField(question);
  const isReply = choices.length === 0 && !form;
  const comment: FormField = {
    ...outcome,
    id: COMMENT,
    label: isReply ? "Reply" : "Comment",
    kind: "text",
    initial: [],
  };
  return {
    type: "modal",
    callback_id: DIALOG,
    private_metadata: referenceTo(question),
    title: plainText("Your answer", 24),
    submit: plainText(confirmation ? "Confirm and send" : "Send", 24),
    close: plainText("Cancel", 24),
    blocks: [
      ...(notice ? [{ ...section(notice, 3000), block_id: confirmation }] : []),
      ...briefingBlocks(question, briefing(question, options), publicUrl),
      ...(choices.length > 0 ? [input(filled(outcome), true)] : []),
      ...(grants ? [input(filled({ ...grants, initial: [String(grant)] }), false)] : []),
      ...(grants?.offered.map(({ label, description }) => section(`${label}: ${description}`, 3000)) ?? []),
      // Someone who objects need not fill the form in, so the hub checks what is required.
      ...formOf(question).fields.map((field) =>
        input({ ...filled(field), label: field.label + (field.required ? " *" : "") }, false),
      ),
      input(filled(comment), isReply),
    ],
  };
}

export function messageView(text: string): ModalView {
  return {
    type: "modal",
    title: plainText("Your answer", 24),
    close: plainText("Close", 24),
    blocks: [section(text, 3000)],
  };
}

export function answerFrom(question: Question, state: DialogState): Pick<AnswerInput, "outcome" | "text" | "data"> {
  const [picked] = enteredIn(state, OUTCOME);
  const outcome = question.choices.length > MOST_OPTIONS ? picked : question.outcomes[Number(picked)];
  const data = formOf(question).read(({ id }) => enteredIn(state, id), outcome);
  return { outcome, data, text: enteredIn(state, COMMENT)[0]?.trim() || undefined };
}

export function grantFrom(
  question: Question,
  outcome: string | undefined,
  state: DialogState,
): GrantChoice | undefined {
  return pickedGrant(question, outcome, enteredIn(state, GRANT)[0]);
}

function enteredIn(state: DialogState, id: string): string[] {
  const { value, selected_option, selected_options, ...picked } = state[id]?.[VALUE] ?? {};
  const moment = picked.selected_date_time == null ? undefined : new Date(picked.selected_date_time * 1000).toJSON();
  const one = selected_option?.value ?? value ?? picked.selected_date ?? picked.selected_time ?? moment;
  return (selected_options?.map((option) => option.value) ?? [one]).filter((text) => typeof text === "string");
}

function input(field: FormField, required: boolean): InputBlock {
  // Slack's picker is in the person's own zone.
  const hint = field.kind === "date-time" ? field.hint.replace(/ ?In UTC\.$/, "") : field.hint;
  return {
    type: "input",
    block_id: field.id,
    optional: !required,
    label: plainText(field.label, 150),
    hint: hint ? plainText(hint, 300) : undefined,
    element: controlFor(field),
  };
}

function controlFor({ kind, options, initial }: FormField): InputBlock["element"] {
  const [preset] = initial;
  if (kind === "date") return { type: "datepicker", action_id: VALUE, initial_date: preset };
  if (kind === "time") return { type: "timepicker", action_id: VALUE, initial_time: preset?.slice(0, 5) };
  if (kind === "date-time") {
    const initial_date_time = Math.floor(Date.parse(preset ?? "") / 1000) || undefined;
    return { type: "datetimepicker", action_id: VALUE, initial_date_time };
  }
  if (kind !== "choice" && kind !== "choices") {
    const initial_value = initial.find((text) => text.length <= LONGEST_INPUT);
    return { type: "plain_text_input", action_id: VALUE, multiline: kind !== "number", initial_value };
  }
  const all = options.map(({ label }, index) => ({ text: plainText(label, 75), value: String(index) }));
  const picked = all.filter(({ value }) => initial.includes(value));
  return kind === "choice"
    ? { type: "static_select", action_id: VALUE, options: all, initial_option: picked[0] }
    : { type: "multi_static_select", action_id: VALUE, options: all, initial_options: picked[0] && picked };
}
