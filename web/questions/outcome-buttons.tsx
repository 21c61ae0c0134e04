import { Check, PencilLine, X } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { printable } from "../../src/base/printable.js";
import { useKeys } from "../base/keys.js";
import type { Outcome } from "../base/records.js";
import type { Arming } from "./arming.js";
import { actionOf, toneOf } from "./wording.js";

const ICONS = { approve: Check, reject: X, revise: PencilLine };

interface OutcomeButtonsProps {
  choices: readonly Outcome[];
  arming: Arming;
  isBusy: boolean;
  isEdited?: boolean;
  isGranting?: boolean;
  onChoose(choice: Outcome): void;
}

/** A digit moves the focus to its outcome, and Enter then chooses it. */
export function OutcomeButtons({
  choices,
  arming,
  isBusy,
  isEdited,
  isGranting,
  onChoose,
}: OutcomeButtonsProps): ReactNode {
  const ref = useRef<HTMLDivElement>(null);
  const focus = (index: number) => (): void => ref.current?.querySelectorAll("button")[index]?.focus();
  useKeys(Object.fromEntries(choices.map((_, index) => [index + 1, focus(index)])), ref);
  return (
    <div ref={ref} className="outcomes">
      {choices.map((choice, index) => {
        const Icon = choice.means && ICONS[choice.means];
        return (
          <button
            key={choice.name}
            type="button"
            className={`outcome tone-${toneOf(choice)}`}
            {...arming.guard(() => onChoose(choice), isBusy)}
          >
            {Icon && <Icon />}
            <span className="grow">
              {actionOf(choice.name)}
              {isEdited && choice.means === "approve" && " with edits"}
              {isGranting && choice.means === "approve" && ", and more like this"}
              {choice.description && <small>{printable(choice.description)}</small>}
            </span>
            {index < 9 && <kbd aria-hidden>{index + 1}</kbd>}
          </button>
        );
      })}
    </div>
  );
}
