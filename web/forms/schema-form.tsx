import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { FieldProblem } from "../../src/base/forms/problems.js";
import { type Member, type Shape, shapeOf } from "../../src/base/forms/shape.js";
import { isRecord } from "../../src/base/options.js";
import { printable } from "../../src/base/printable.js";
import { Button, Field, keyed } from "../ui/bits.js";
import { Control, problemWith } from "./controls.js";
import { blankOf, fieldOf, initialOf, type Schema, variantOf } from "./values.js";

interface SchemaFormProps {
  schema: Schema;
  /** What `$ref` is relative to, where that is not `schema`. */
  root?: Schema;
  label: string;
  /** For an edit, where text that is cleared stays as empty text. */
  keepsBlanks?: boolean;
  /** Where no text may hold a line break. */
  isOneLine?: boolean;
  /** What the server found wrong. */
  problems?: readonly FieldProblem[];
  value: unknown;
  onChange(value: unknown): void;
}

/** Fields for a JSON Schema. It belongs inside a <form>, whose `reportValidity` then checks them. */
export function SchemaForm({ root, ...props }: SchemaFormProps): ReactNode {
  const label = shapeOf(props.schema, root ?? props.schema).schema.title ?? props.label;
  return <Part {...props} label={label} root={root ?? props.schema} isRequired path={[]} />;
}

type PartProps = SchemaFormProps & { root: Schema; isRequired: boolean; path: string[] };
type PropsOf<Kind> = PartProps & { shape: Shape & { kind: Kind } };

function Part(props: PartProps): ReactNode {
  const { root, isRequired, path, problems = [], value, onChange } = props;
  const shape = shapeOf(props.schema, root, path.length);
  const label = printable(`${props.label}${isRequired && !shape.isNullable ? "" : " (optional)"}`);
  const inner = groupFor(props, shape);
  const reported = problems.find(
    (one) => path.every((step, at) => one.path[at] === step) && !(inner && one.path[path.length]),
  );
  const wrong = problemWith(shape, value) ?? reported?.message;
  const problem = wrong && `${printable(props.label)} ${wrong}.`;
  if (!inner) {
    const isTick = shape.kind === "choice" && shape.isBoolean === true && isRequired && !shape.isNullable;
    return (
      <div className={isTick ? "tick" : undefined}>
        <Field label={label} hint={hintFor(props, shape)} problem={problem}>
          {(ids) => <Control {...props} ids={ids} shape={shape} isTick={isTick} isWhole={path.length === 0} />}
        </Field>
      </div>
    );
  }
  if (path.length === 0 && shape.kind === "group") return inner;
  const isOptional = shape.kind === "group" && (!isRequired || shape.isNullable);
  const leaveOut = (): void => onChange(shape.isNullable ? null : undefined);
  return (
    <fieldset className="group">
      <legend>{label}</legend>
      {shape.schema.description && <small>{printable(shape.schema.description)}</small>}
      {!(isOptional && value == null) && inner}
      {problem && <small className="problem">{problem}</small>}
      {isOptional && (
        <Button look="quiet" onClick={value == null ? () => onChange(blankOf(shape, root)) : leaveOut}>
          {value == null ? "Fill in" : "Leave out"}
        </Button>
      )}
    </fieldset>
  );
}

function groupFor(props: PartProps, shape: Shape): ReactNode {
  if (shape.kind === "group") return <Fields {...props} shape={shape} />;
  if (shape.kind === "list") return <Items {...props} shape={shape} />;
  if (shape.kind === "choices") return <Choices {...props} shape={shape} />;
  return shape.kind === "variants" ? <Variants {...props} shape={shape} /> : undefined;
}

function hintFor({ value, isRequired }: PartProps, shape: Shape): string | undefined {
  const format = shape.kind === "text" ? shape.format : undefined;
  const { description, default: preset } = shape.schema;
  const hints = [
    description,
    format === "time" && "In UTC.",
    format === "date-time" && `In your time zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`,
    value === undefined && !isRequired && preset != null && `Left blank, it may count as ${JSON.stringify(preset)}.`,
  ];
  return printable(hints.filter(Boolean).join(" ")) || undefined;
}

function Fields({ shape, value, onChange, path, hidden, ...rest }: PropsOf<"group"> & { hidden?: string }): ReactNode {
  const withField = (key: Member["key"], changed: unknown): unknown => {
    if (shape.isTuple) return shape.members.map((one) => (one.key === key ? changed : fieldOf(value, one.key)) ?? null);
    const fields = { ...(isRecord(value) && value), [key]: changed };
    return Object.fromEntries(Object.entries(fields).filter(([, one]) => one !== undefined));
  };
  return (
    <div className="stack">
      {shape.members
        .filter(({ key }) => key !== hidden)
        .map(({ key, ...member }) => (
          <Part
            {...rest}
            {...member}
            key={key}
            path={[...path, String(key)]}
            value={fieldOf(value, key)}
            onChange={(changed) => onChange(withField(key, changed))}
          />
        ))}
    </div>
  );
}

function Variants({ shape, ...props }: PropsOf<"variants">): ReactNode {
  const { root, value, isRequired, label, onChange } = props;
  // Without a tag, a variant that is still blank looks like any other.
  const [picked, setPicked] = useState<number>();
  const chosen =
    shape.tag === undefined && isRecord(value) && picked !== undefined ? picked : variantOf(shape, value, root);
  const groupAt = (index: number): Shape => shapeOf(shape.variants[index]?.schema ?? {}, root);
  const choose = (index: number): void => {
    const [group, { tag }] = [groupAt(index), shape];
    const tagged = tag === undefined ? undefined : shapeOf(group.schema.properties?.[tag] ?? {}, root);
    const named = tag !== undefined && tagged?.kind === "choice" && { [tag]: tagged.options[0]?.value };
    setPicked(index);
    onChange(index >= 0 ? { ...Object(blankOf(group, root)), ...named } : shape.isNullable ? null : undefined);
  };
  const group = groupAt(chosen);
  return (
    <>
      <select
        aria-label={label}
        required={isRequired && !shape.isNullable}
        value={chosen < 0 ? "" : chosen}
        onChange={({ target }) => choose(target.selectedIndex - 1)}
      >
        <option value="">Choose…</option>
        {keyed(shape.variants).map(([index, variant]) => (
          <option key={index} value={index}>
            {printable(variant.label)}
          </option>
        ))}
      </select>
      {group.kind === "group" && <Fields {...props} key={chosen} shape={group} hidden={shape.tag} />}
    </>
  );
}

function Choices({ shape, value, onChange }: PropsOf<"choices">): ReactNode {
  const items: unknown[] = Array.isArray(value) ? value : [];
  const toggle = (one: unknown): void =>
    onChange(items.includes(one) ? items.filter((item) => item !== one) : [...items, one]);
  return keyed(shape.options).map(([index, option]) => (
    <label key={index} className="row">
      <input type="checkbox" checked={items.includes(option.value)} onChange={() => toggle(option.value)} />
      {printable(option.label)}
    </label>
  ));
}

function Items({ shape, value, onChange, path, label, ...rest }: PropsOf<"list">): ReactNode {
  const items: unknown[] = Array.isArray(value) ? value : [];
  return (
    <>
      {keyed(items).map(([index, item]) => (
        <div key={index} className="list-item">
          <Part
            {...rest}
            schema={shape.items}
            label={`${label} ${index + 1}`}
            isRequired
            path={[...path, String(index)]}
            value={item}
            onChange={(changed) => onChange(items.with(index, changed))}
          />
          <Button
            icon={Trash2}
            look="quiet"
            aria-label={`Remove ${label} ${index + 1}`}
            onClick={() => onChange(items.toSpliced(index, 1))}
          />
        </div>
      ))}
      {items.length < (shape.schema.maxItems ?? Number.POSITIVE_INFINITY) && (
        <Button
          icon={Plus}
          aria-label={`Add to ${label}`}
          onClick={() => onChange([...items, initialOf(shape.items, rest.root)])}
        >
          Add
        </Button>
      )}
    </>
  );
}
