import type { ReactNode } from "react";
import { oneLine } from "../../src/base/printable.js";
import type { GrantInput } from "../../src/questions/types.js";
import { describeGrant, grantChoices, grantFields } from "../../src/rules/grants/offers.js";
import type { Question } from "../base/records.js";
import { labelOf } from "../base/words.js";
import { Field, Notice } from "../ui/bits.js";

const SPANS = { "1h": "1 hour", "8h": "8 hours", "1d": "1 day", "7d": "7 days", "30d": "30 days" };
const NUMBER = "-?\\d+(\\.\\d+)?";
const MOST_OFFERED = 12;

/** A grant as it is being typed. */
export interface GrantDraft {
  for: string;
  uses: string;
  same: string[];
  atMost: Record<string, string>;
}

export function grantOf({ for: span, uses, same, atMost }: GrantDraft): GrantInput {
  const bounds = Object.entries(atMost).filter(([, bound]) => bound !== "");
  return {
    for: span as GrantInput["for"],
    uses: uses === "" ? undefined : Number(uses),
    same,
    atMost: Object.fromEntries(bounds.map(([path, bound]) => [path, Number(bound)])),
  };
}

function draftOf({ for: span, uses, same = [], atMost = {} }: GrantInput): GrantDraft {
  const bounds = Object.entries(atMost).map(([path, bound]) => [path, String(bound)]);
  return { for: String(span), uses: String(uses ?? ""), same: [...same], atMost: Object.fromEntries(bounds) };
}

interface GrantFormProps {
  /** Masked, since a draft is stored in the browser, and with any edit as its content. */
  question: Question;
  draft: GrantDraft | undefined;
  onChange(draft: GrantDraft | undefined): void;
}

/** Goes inside the answer's form, whose own check of validity then covers it. */
export function GrantForm({ question, draft, onChange }: GrantFormProps): ReactNode {
  const sensible = grantChoices(question).at(-1)?.grant;
  if (!sensible) return null;
  return (
    <div className="stack">
      <Tick
        label="And more like this"
        isOn={draft !== undefined}
        onChange={(isOn) => onChange(isOn ? draftOf(sensible) : undefined)}
      />
      {draft && <Terms question={question} draft={draft} sensible={sensible} onChange={onChange} />}
    </div>
  );
}

function Terms({
  question,
  draft,
  sensible,
  onChange,
}: GrantFormProps & { draft: GrantDraft; sensible: GrantInput }): ReactNode {
  const change = (part: Partial<GrantDraft>): void => onChange({ ...draft, ...part });
  const fields = grantFields(question.content).slice(0, MOST_OFFERED);
  const numbers = fields.filter(({ value }) => typeof value === "number").map(({ path }) => path);
  const bounded = [...new Set([...Object.keys(draft.atMost), ...numbers])];
  const paths = [...new Set([...(sensible.same ?? []), ...fields.map(({ path }) => path), ...draft.same])];
  const grant = grantOf(draft);
  const isReadable = [grant.uses, ...Object.values(grant.atMost ?? {})].every((number) => !Number.isNaN(number));
  return (
    <fieldset className="group" aria-label="The grant">
      <div className="grant-terms">
        <Field label="For how long">
          {(ids) => (
            <select {...ids} value={draft.for} onChange={({ target }) => change({ for: target.value })}>
              {Object.entries(SPANS).map(([value, name]) => (
                <option key={value} value={value}>
                  {name}
                </option>
              ))}
            </select>
          )}
        </Field>
        <Limit
          label="How many"
          pattern="[1-9]\d*"
          title="A whole number"
          value={draft.uses}
          onChange={(uses) => change({ uses })}
        />
        {bounded.map((path) => (
          <Limit
            key={path}
            label={`${nameOf(path)} up to`}
            pattern={NUMBER}
            title="A number, such as 12.5"
            value={draft.atMost[path] ?? ""}
            onChange={(bound) => change({ atMost: { ...draft.atMost, [path]: bound } })}
          />
        ))}
      </div>
      <div className="row">
        {paths.map((path) => (
          <Tick
            key={path}
            label={`Same ${nameOf(path).toLowerCase()}`}
            isOn={draft.same.includes(path)}
            onChange={(isOn) =>
              change({ same: isOn ? [...draft.same, path] : draft.same.filter((one) => one !== path) })
            }
          />
        ))}
      </div>
      <Notice tone={isReadable ? "accent" : "warn"}>
        {isReadable ? describeGrant(question, grant) : "Write each limit as a number, such as 12.5."}
      </Notice>
    </fieldset>
  );
}

function nameOf(path: string): string {
  return oneLine(labelOf(path.replaceAll(".", " ")), 40);
}

interface LimitProps {
  label: string;
  pattern: string;
  title: string;
  value: string;
  onChange(value: string): void;
}

/** Text, because a browser's number field reads `12,5` as 125. */
function Limit({ label, onChange, ...rest }: LimitProps): ReactNode {
  return (
    <Field label={label}>
      {(ids) => (
        <input
          {...ids}
          {...rest}
          inputMode="decimal"
          placeholder="No limit"
          onChange={({ target }) => onChange(target.value.trim())}
        />
      )}
    </Field>
  );
}

function Tick({ label, isOn, onChange }: { label: string; isOn: boolean; onChange(isOn: boolean): void }): ReactNode {
  return (
    <div className="tick">
      <Field label={label}>
        {(ids) => <input {...ids} type="checkbox" checked={isOn} onChange={({ target }) => onChange(target.checked)} />}
      </Field>
    </div>
  );
}
