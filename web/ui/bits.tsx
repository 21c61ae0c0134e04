import { CircleAlert, CircleCheck, Info, type LucideIcon, TriangleAlert } from "lucide-react";
import { type ComponentProps, type ReactNode, useContext, useId } from "react";
import { printable } from "../../src/base/printable.js";
import { useNow } from "../base/hooks.js";
import { Roster } from "../base/session.js";
import { inPlainWords, relativeTime } from "../base/words.js";

export type Tone = "plain" | "accent" | "good" | "warn" | "bad";

type ButtonProps = { icon?: LucideIcon; look?: "primary" | "quiet" | "danger" } & ComponentProps<"button">;

export function Button({ icon: Icon, look, children, ...rest }: ButtonProps): ReactNode {
  return (
    <button type="button" className={`button ${look ?? ""}`} title={rest["aria-label"]} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge tone-${tone}`}>{children}</span>;
}

const ICONS = { plain: Info, accent: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleAlert };

interface NoticeProps {
  tone?: Tone;
  action?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone = "plain", action, children }: NoticeProps): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className={`notice tone-${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon />
      <div className="grow">{children}</div>
      {action}
    </div>
  );
}

/** A sentence of the server's own, with names and local times. Never for what a person or an agent wrote. */
export function Plain({ children }: { children: string }): ReactNode {
  return printable(inPlainWords(children, useContext(Roster)));
}

export function Failure({ error }: { error: Error | null }): ReactNode {
  return (
    error && (
      <Notice tone="bad">
        <Plain>{error.message}</Plain>
      </Notice>
    )
  );
}

export function Time({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={new Date(at).toLocaleString()}>
      {relativeTime(at, useNow())}
    </time>
  );
}

export function Avatar({ name }: { name: string }): ReactNode {
  const initials = name.split(/[\s._-]+/, 2).map((word) => [...word][0]);
  return (
    <span className="avatar" aria-hidden>
      {initials.join("").toUpperCase()}
    </span>
  );
}

interface CardProps {
  title: string;
  tools?: ReactNode;
  children: ReactNode;
}

export function Card({ title, tools, children }: CardProps): ReactNode {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        {tools}
      </header>
      <div className="card-body">{children}</div>
    </section>
  );
}

interface ChoiceProps<Value extends string> {
  label: string;
  value: string;
  options: Record<Value, string>;
  onChange(value: Value): void;
}

export function Tabs<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>): ReactNode {
  return (
    <fieldset className="tabs" aria-label={label}>
      {Object.entries<string>(options).map(([name, text]) => (
        <button key={name} type="button" aria-pressed={name === value} onClick={() => onChange(name as Value)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export function Select<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>): ReactNode {
  return (
    <select aria-label={label} value={value} onChange={({ target }) => onChange(target.value as Value)}>
      {Object.entries<string>(options)
        .sort(([a], [b]) => Number(b === "") - Number(a === ""))
        .map(([name, text]) => (
          <option key={name} value={name}>
            {text}
          </option>
        ))}
    </select>
  );
}

/** For a `Select` of names, whose first option stands for any of them. */
export function optionsOf(any: string, names: readonly string[]): Record<string, string> {
  return { "": any, ...Object.fromEntries(names.filter(Boolean).map((name) => [name, name])) };
}

export interface FieldIds {
  id: string;
  "aria-describedby"?: string;
  "aria-invalid"?: true;
}

interface FieldProps {
  label: string;
  hint?: string;
  problem?: string;
  children(props: FieldIds): ReactNode;
}

export function Field({ label, hint, problem, children }: FieldProps): ReactNode {
  const id = useId();
  const describedBy = [problem && `${id}-problem`, hint && `${id}-hint`].filter(Boolean).join(" ") || undefined;
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": describedBy, "aria-invalid": problem ? true : undefined })}
      {problem && (
        <small id={`${id}-problem`} className="problem">
          {problem}
        </small>
      )}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

/** What is wider than the screen scrolls by itself, by keyboard too. */
export function Scroller({ children }: { children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari cannot scroll it by keyboard otherwise
    <div className="scroller" tabIndex={0}>
      {children}
    </div>
  );
}

export function Table({ head, children }: { head: readonly string[]; children: ReactNode }): ReactNode {
  return (
    <Scroller>
      <table>
        <thead>
          <tr>
            {keyed(head).map(([key, name]) => (
              <th key={key} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </Scroller>
  );
}

/** For lists whose items have no identity but their place. */
export function keyed<Item>(items: readonly Item[]): Array<[number, Item]> {
  return [...items.entries()];
}
