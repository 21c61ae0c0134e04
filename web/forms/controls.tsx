import { type ChangeEvent, type ReactNode, useEffect, useRef, useState } from "react";
import type { Option, Shape } from "../../src/base/forms/shape.js";
import { textFromValue, UnreadableText, valueFromText } from "../../src/base/forms/text.js";
import { printable } from "../../src/base/printable.js";
import { type FieldIds, keyed } from "../ui/bits.js";
import { isUnreadable, MASK, withLineBreaksOf } from "./values.js";

const INPUT_TYPES = { date: "date", time: "time", "date-time": "datetime-local", email: "email", uri: "url" };

export interface ControlProps {
  ids: FieldIds;
  shape: Shape;
  isRequired: boolean;
  isTick: boolean;
  /** Whether it is the form's only control. */
  isWhole: boolean;
  keepsBlanks?: boolean;
  isOneLine?: boolean;
  value: unknown;
  onChange(value: unknown): void;
}

export function Control(props: ControlProps): ReactNode {
  const { ids, shape, isRequired, isTick, value, onChange } = props;
  if (value === MASK) return <input {...ids} value={MASK} disabled title="Reveal the hidden fields to change this" />;
  if (isTick) {
    return <input {...ids} type="checkbox" checked={value === true} onChange={() => onChange(value !== true)} />;
  }
  // A field that is left out would get its default back, so one that can be null is set to that.
  const cleared = shape.isNullable && (isRequired || shape.schema.default != null) ? null : undefined;
  const common = {
    ...props,
    isRequired: isRequired && !shape.isNullable,
    onChange: (changed: unknown) => onChange(changed === undefined ? cleared : changed),
  };
  if (shape.kind === "choice") return <Choice {...common} options={shape.options} />;
  if (shape.kind !== "text" || shape.orNumber) return <ParsedInput {...common} />;
  return shape.format === "date-time" || shape.format === "time" ? (
    <TimeInput {...common} />
  ) : (
    <TextInput {...common} />
  );
}

function Choice({ ids, isRequired, options, value, onChange }: ControlProps & { options: Option[] }): ReactNode {
  const chosen = options.findIndex((option) => JSON.stringify(option.value) === JSON.stringify(value));
  const choose = ({ target }: ChangeEvent<HTMLSelectElement>): void =>
    onChange(options[target.selectedIndex - 1]?.value);
  return (
    <select {...ids} required={isRequired} value={chosen < 0 ? "" : chosen} onChange={choose}>
      <option value="">Choose…</option>
      {keyed(options).map(([index, { label }]) => (
        <option key={index} value={index}>
          {printable(label)}
        </option>
      ))}
    </select>
  );
}

function TextInput({
  ids,
  shape,
  isRequired,
  isWhole,
  keepsBlanks,
  isOneLine,
  value,
  onChange,
}: ControlProps): ReactNode {
  const text = typeof value === "string" ? value : "";
  const format = shape.kind === "text" ? shape.format : undefined;
  const hasDefault = shape.schema.default != null && !shape.isNullable && !format;
  const blank = (keepsBlanks && isRequired) || hasDefault ? "" : undefined;
  const common = {
    ...ids,
    value: text.replace(/\r\n?/g, "\n"),
    required: isRequired && !keepsBlanks,
    onChange: ({ target }: { target: { value: string } }) => onChange(withLineBreaksOf(text, target.value) || blank),
  };
  if (format || isOneLine) return <input {...common} type={format && INPUT_TYPES[format]} />;
  return <textarea {...common} dir="auto" rows={isWhole ? 8 : 1} className={isWhole ? "tall" : "line"} />;
}

/** A date and time is picked in the browser's zone. A time alone has no day to find an offset by, and so is in UTC. */
function TimeInput({ ids, shape, isRequired, value, onChange }: ControlProps): ReactNode {
  const hasDay = shape.kind === "text" && shape.format === "date-time";
  const moment = new Date(typeof value === "string" ? (hasDay ? value : `1970-01-01T${value}`) : Number.NaN);
  const wall = new Date(moment.getTime() - (hasDay ? moment.getTimezoneOffset() * 60_000 : 0)).toJSON() ?? "";
  const read = ({ target: { value: text } }: ChangeEvent<HTMLInputElement>): void =>
    onChange(
      text === "" ? undefined : hasDay ? new Date(text).toJSON()?.replace(".000", "") : valueFromText(shape, text),
    );
  return (
    <input
      {...ids}
      type={hasDay ? "datetime-local" : "time"}
      max={hasDay ? "9999-12-31T23:59" : undefined}
      required={isRequired}
      value={wall.slice(hasDay ? 0 : 11, 16)}
      onChange={read}
    />
  );
}

/** What is wrong with text that is not yet a value. */
export function problemWith(shape: Shape, value: unknown): string | undefined {
  return isUnreadable(value) ? parse(shape, value.$unreadable).problem : undefined;
}

function parse(shape: Shape, text: string): { value: unknown; problem?: string } {
  try {
    return { value: text.trim() === "" ? undefined : valueFromText(shape, text) };
  } catch (error) {
    if (!(error instanceof UnreadableText)) throw error;
    return { value: { $unreadable: text }, problem: error.message };
  }
}

/** Numbers too are typed as text: a browser's own number input drops the comma of "12,5", and sends 125. */
function ParsedInput({ ids, shape, isRequired, value, onChange }: ControlProps): ReactNode {
  const ref = useRef<HTMLInputElement & HTMLTextAreaElement>(null);
  const [typed, setTyped] = useState<string>();
  // What was typed stays as it is, until the value is changed from elsewhere, such as in another tab.
  const isCurrent =
    typed !== undefined && JSON.stringify(parse(shape, typed).value ?? null) === JSON.stringify(value ?? null);
  const problem = problemWith(shape, value);
  useEffect(() => ref.current?.setCustomValidity(problem ? `This ${problem}.` : ""), [problem]);
  const common = {
    ...ids,
    ref,
    required: isRequired,
    value: isCurrent ? typed : isUnreadable(value) ? value.$unreadable : textFromValue(shape, value),
    onChange({ target }: { target: { value: string } }) {
      setTyped(target.value);
      onChange(parse(shape, target.value).value);
    },
  };
  if (shape.kind === "number" || shape.kind === "text") return <input {...common} autoComplete="off" />;
  const placeholder = shape.kind === "pairs" ? "name: value, one on each line" : "JSON";
  return <textarea {...common} className="code" placeholder={placeholder} spellCheck={false} />;
}
