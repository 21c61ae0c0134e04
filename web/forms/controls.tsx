import { type ChangeEvent, type ReactNode, useState } from "react";
import { InexactJson, isExactNumber, parseExactJson } from "../../src/base/exact-json.js";
import { keyed } from "../ui/bits.js";
import { optionsOf, type Shape } from "./schema.js";

/** What the server sends in place of a sensitive value. */
const MASK = "••••••";
const INPUT_TYPES: Record<string, string> = { date: "date", email: "email", uri: "url" };

export interface ControlProps {
  ids: { id: string };
  shape: Shape;
  isRequired: boolean;
  isTick: boolean;
  /** Whether it is the form's only control. */
  isWhole: boolean;
  keepsBlanks?: boolean;
  value: unknown;
  onChange(value: unknown): void;
}

export function Control(props: ControlProps): ReactNode {
  const { ids, shape, isRequired, isTick, value, onChange } = props;
  if (value === MASK) return <input {...ids} value={MASK} disabled title="Reveal the hidden fields to change this" />;
  if (isTick) {
    return <input {...ids} type="checkbox" checked={value === true} onChange={() => onChange(value !== true)} />;
  }
  const required = isRequired && !shape.isNullable;
  const set = (changed: unknown): void => onChange(changed === undefined && isRequired && !required ? null : changed);
  const yesOrNo = [true, false].map((answer) => ({ value: answer, label: answer ? "Yes" : "No" }));
  const options = optionsOf(shape) ?? (shape.type === "boolean" ? yesOrNo : undefined);
  if (options) {
    const chosen = options.findIndex((option) => JSON.stringify(option.value) === JSON.stringify(value));
    const choose = ({ target }: ChangeEvent<HTMLSelectElement>): void => set(options[target.selectedIndex - 1]?.value);
    return (
      <select {...ids} required={required} value={chosen < 0 ? "" : chosen} onChange={choose}>
        <option value="">Choose…</option>
        {keyed(options).map(([index, { label }]) => (
          <option key={index} value={index}>
            {label}
          </option>
        ))}
      </select>
    );
  }
  const isNumber = shape.type === "number" || shape.type === "integer";
  const Input = shape.type === "string" ? TextInput : isNumber ? NumberInput : JsonInput;
  return <Input {...props} isRequired={required} onChange={set} />;
}

function TextInput({ ids, shape, isRequired, isWhole, keepsBlanks, value, onChange }: ControlProps): ReactNode {
  const text = typeof value === "string" ? value : "";
  const blank = keepsBlanks && isRequired ? "" : undefined;
  const common = {
    ...ids,
    value: text,
    required: isRequired && !keepsBlanks,
    minLength: shape.minLength,
    onChange: ({ target }: { target: { value: string } }) => onChange(target.value || blank),
  };
  const type = INPUT_TYPES[shape.format ?? ""];
  if (type) return <input {...common} type={type} />;
  const placeholder = shape.format === "date-time" ? "2030-01-31T09:00:00Z" : undefined;
  return (
    <textarea
      {...common}
      dir="auto"
      rows={isWhole ? 8 : 1}
      className={isWhole ? "tall" : "line"}
      placeholder={placeholder}
    />
  );
}

function NumberInput({ ids, shape, isRequired, value, onChange }: ControlProps): ReactNode {
  const read = ({ target }: ChangeEvent<HTMLInputElement>): void => {
    const isRounded = !isExactNumber(target.value);
    target.setCustomValidity(isRounded ? "This has too many digits to be sent exactly." : "");
    onChange(target.value === "" ? undefined : target.valueAsNumber);
  };
  return (
    <input
      {...ids}
      type="number"
      required={isRequired}
      step={shape.type === "integer" ? 1 : "any"}
      min={shape.minimum}
      max={shape.maximum}
      defaultValue={typeof value === "number" ? value : ""}
      onChange={read}
      // Scrolling the page must not change an amount.
      onWheel={({ currentTarget }) => currentTarget.blur()}
    />
  );
}

function JsonInput({ ids, isRequired, value, onChange }: ControlProps): ReactNode {
  const [problem, setProblem] = useState("");
  const read = ({ target }: ChangeEvent<HTMLTextAreaElement>): void => {
    try {
      onChange(target.value.trim() === "" ? undefined : parseExactJson(target.value));
      target.setCustomValidity("");
      setProblem("");
    } catch (error) {
      const message =
        error instanceof InexactJson ? error.message : 'This is not valid JSON. Text needs quotes, as in "hello".';
      target.setCustomValidity(message);
      setProblem(message);
    }
  };
  return (
    <>
      <textarea
        {...ids}
        className="code"
        placeholder="JSON"
        spellCheck={false}
        required={isRequired}
        aria-invalid={problem !== ""}
        defaultValue={JSON.stringify(value, null, 2)}
        onChange={read}
      />
      {problem && <small className="problem">{problem}</small>}
    </>
  );
}
