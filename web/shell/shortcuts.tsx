import type { ReactNode } from "react";
import { shortcutsOn } from "../base/keys.js";
import { useSignal } from "../base/signal.js";
import { remember } from "../base/storage.js";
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
  "Go to": {
    Inbox: "g i",
    Runs: "g r",
    Attention: "g a",
    Rules: "g u",
    Grants: "g g",
    Lessons: "g l",
    People: "g p",
    Statistics: "g s",
  },
};

export function Shortcuts({ onClose }: { onClose(): void }): ReactNode {
  const isOn = useSignal(shortcutsOn);
  const toggle = (): void => {
    shortcutsOn.set(!isOn);
    remember("shortcuts", !isOn);
  };
  return (
    <Dialog title="Keyboard shortcuts" isWide onClose={onClose}>
      <div className="shortcuts">
        {Object.entries(GROUPS).map(([title, keys]) => (
          <div key={title}>
            <h3>{title}</h3>
            <dl>
              {Object.entries(keys).map(([what, sequence]) => (
                <div key={what} className="row">
                  <dt className="grow">{what}</dt>
                  <dd>
                    {sequence.split(" ").map((key) => (
                      <kbd key={key}>{key}</kbd>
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
