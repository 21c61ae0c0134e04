import { Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { isRecord } from "../../src/base/options.js";
import { labelOf } from "../base/words.js";
import { Button, Field, keyed } from "../ui/bits.js";
import { Control, type ControlProps } from "./controls.js";
import { DEEPEST, initialOf, optionsOf, type Schema, shapeOf } from "./schema.js";

interface SchemaFormProps {
  schema: Schema;
  /** What `$ref` is relative to, where that is not `schema`. */
  root?: Schema;
  label: string;
  /** For an edit, where text that is cleared stays as empty text. */
  keepsBlanks?: boolean;
  value: unknown;
  onChange(value: unknown): void;
}

/** Fields for a JSON Schema. It belongs inside a <form>, whose `reportValidity` then checks them. */
export function SchemaForm({ root, ...props }: SchemaFormProps): ReactNode {
  return <Part {...props} root={root ?? props.schema} isRequired depth={0} />;
}

type PartProps = SchemaFormProps & { root: Schema; isRequired: boolean; depth: number };
type GroupProps = PartProps & Pick<ControlProps, "shape">;

function Part(props: PartProps): ReactNode {
  const { root, isRequired, depth, value, onChange } = props;
  const shape = depth > DEEPEST ? {} : shapeOf(props.schema, root);
  const label = `${shape.title ?? props.label}${isRequired ? "" : " (optional)"}`;
  const Group = shape.properties ? Fields : shape.type === "array" && isRecord(shape.items) ? Items : undefined;
  if (!Group) {
    const isTick = shape.type === "boolean" && isRequired && !shape.isNullable;
    return (
      <div className={isTick ? "tick" : undefined}>
        <Field label={label} hint={shape.description}>
          {(ids) => <Control {...props} ids={ids} shape={shape} isTick={isTick} isWhole={depth === 0} />}
        </Field>
      </div>
    );
  }
  if (depth === 0 && Group === Fields) return <Fields {...props} shape={shape} />;
  const isOptional = Group === Fields && (!isRequired || shape.isNullable);
  const start = (): void => onChange(initialOf({ ...shape, default: undefined }, root));
  return (
    <fieldset className="group">
      <legend>{label}</legend>
      {shape.description && <small>{shape.description}</small>}
      {!(isOptional && value == null) && <Group {...props} shape={shape} />}
      {isOptional && (
        <Button look="quiet" onClick={value == null ? start : () => onChange(isRequired ? null : undefined)}>
          {value == null ? "Fill in" : "Leave out"}
        </Button>
      )}
    </fieldset>
  );
}

function Fields({ shape, value, onChange, depth, ...rest }: GroupProps): ReactNode {
  const fields = isRecord(value) ? value : {};
  const set = (name: string, changed: unknown): void =>
    onChange(Object.fromEntries(Object.entries({ ...fields, [name]: changed }).filter(([, one]) => one !== undefined)));
  return (
    <div className="stack">
      {Object.entries(shape.properties ?? {}).map(([name, schema]) => (
        <Part
          {...rest}
          key={name}
          schema={schema}
          label={labelOf(name)}
          isRequired={shape.required?.includes(name) ?? false}
          depth={depth + 1}
          value={Object.hasOwn(fields, name) ? fields[name] : undefined}
          onChange={(changed) => set(name, changed)}
        />
      ))}
    </div>
  );
}

function Items({ shape, value, onChange, depth, label, ...rest }: GroupProps): ReactNode {
  const items: unknown[] = Array.isArray(value) ? value : [];
  const schema = shape.items ?? {};
  // Controls hold half-typed text, which must not move to another item when one is removed.
  const [removals, setRemovals] = useState(0);
  const options = optionsOf(shapeOf(schema, rest.root));
  if (options) {
    const toggle = (one: unknown): void =>
      onChange(items.includes(one) ? items.filter((item) => item !== one) : [...items, one]);
    return options.map((option) => (
      <label key={option.label} className="row">
        <input type="checkbox" checked={items.includes(option.value)} onChange={() => toggle(option.value)} />
        {option.label}
      </label>
    ));
  }
  const remove = (index: number): void => {
    setRemovals(removals + 1);
    onChange(items.toSpliced(index, 1));
  };
  return (
    <>
      {keyed(items).map(([index, item]) => (
        <div key={`${removals}.${index}`} className="list-item">
          <Part
            {...rest}
            schema={schema}
            label={`${label} ${index + 1}`}
            isRequired
            depth={depth + 1}
            value={item}
            onChange={(changed) => onChange(items.with(index, changed))}
          />
          <Button
            icon={Trash2}
            look="quiet"
            aria-label={`Remove ${label} ${index + 1}`}
            onClick={() => remove(index)}
          />
        </div>
      ))}
      {items.length < (shape.maxItems ?? Number.POSITIVE_INFINITY) && (
        <Button
          icon={Plus}
          aria-label={`Add to ${label}`}
          onClick={() => onChange([...items, initialOf(schema, rest.root)])}
        >
          Add
        </Button>
      )}
    </>
  );
}
