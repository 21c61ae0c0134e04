import type { ReactNode } from "react";
import { shortcutsOn } from "../base/keys.js";
import { useSignal } from "../base/signal.js";
import { remember } from "../base/storage.js";
import { keyed } from "../ui/bits.js";
import { Dialog } from "../ui/dialog.js";

const GROUPS = {
  "In the list": {
    "Next question": "j",
    "Previous question": "k",
    "Back to the list": "u",
    Search: "/",
    "Select this question": "x",
    "Select all, or none": "a",
    "Review the selected": "b",
  },
  "In a question": {
    "Go to an outcome": "1–9",
    "Choose that outcome": "Enter",
    "Write a reply": "r",
    "Send the reply": "Ctrl/⌘ Enter",
    "Edit the content": "e",
    "Claim, or release": "c",
    "Hand over": "h",
  },
};

/** `places` has the keys of each page that this person has, by its name. */
export function Shortcuts({ places, onClose }: { places: Record<string, string>; onClose(): void }): ReactNode {
  const isOn = useSignal(shortcutsOn);
  const toggle = (): void => {
    shortcutsOn.set(!isOn);
    remember("shortcuts", !isOn);
  };
  return (
    <Dialog title="Keyboard shortcuts" isWide onClose={onClose}>
      <div className="shortcuts">
        {Object.entries({ ...GROUPS, "Go to": places }).map(([title, keys]) => (
          <div key={title}>
            <h3>{title}</h3>
            <dl>
              {Object.entries(keys).map(([what, sequence]) => (
                <div key={what} className="row">
                  <dt className="grow">{what}</dt>
                  <dd>
                    {keyed(sequence.split(" ")).map(([at, key]) => (
                      <kbd key={at}>{key}</kbd>
                    ))}
                  </dd>
                </div>
              ))}
            </dl>
          </div>
        ))}
      </div>
      <label className="row">
        <input type="checkbox" checked={isOn} onChange={toggle} /> Use these shortcuts. No single key decides a
        question.
      </label>
    </Dialog>
  );
}
