import { type ReactNode, useRef } from "react";
import { isRecord } from "../../src/base/options.js";
import { useKeys } from "../base/keys.js";
import type { Question } from "../base/records.js";
import { labelOf } from "../base/words.js";
import type { Schema } from "../forms/values.js";

/** What the person is asked to write, for each choice that means nothing without it. */
const PROMPTS = new Map([
  ["guide", "Your advice"],
  ["decide", "Your ruling"],
  ["take_over_part", "The result of that part"],
  ["take_over", "The result"],
]);

export function isSolve({ content, outcomes }: Question): boolean {
  return isRecord(content) && "whyItStopped" in content && outcomes.includes("take_over");
}

export function promptFor(outcome: string | undefined): string | undefined {
  return PROMPTS.get(outcome ?? "");
}

/** The form of a result that a person supplies in the agent's place, if it has one. */
export function resultSchemaOf({ content }: Question, outcome: string | undefined): Schema | undefined {
  const schema = outcome === "take_over" && isRecord(content) ? content.resultSchema : undefined;
  return isRecord(schema) ? schema : undefined;
}

interface SolveChoicesProps {
  question: Question;
  chosen: string | undefined;
  onChoose(outcome: string): void;
}

export function SolveChoices({ question: { choices }, chosen, onChoose }: SolveChoicesProps): ReactNode {
  const ref = useRef<HTMLFieldSetElement>(null);
  const pick = (name: string, index: number) => (): void => {
    onChoose(name);
    ref.current?.querySelectorAll("input")[index]?.focus();
  };
  useKeys(Object.fromEntries(choices.map(({ name }, index) => [index + 1, pick(name, index)])));
  return (
    <fieldset ref={ref} className="outcomes ways" aria-label="How to help">
      {choices.map(({ name, description }, index) => (
        <label key={name} className="outcome tone-plain">
          <input type="radio" name="way" checked={name === chosen} onChange={() => onChoose(name)} />
          <span className="grow">
            {labelOf(name)}
            <small>{description}</small>
          </span>
          <kbd aria-hidden>{index + 1}</kbd>
        </label>
      ))}
    </fieldset>
  );
}
