import type { ReactNode } from "react";
import { printableCode } from "../../src/base/printable.js";
import { keyed } from "../ui/bits.js";

/** Past this, an element for each line would be slow. All of it is still shown, without colour. */
const MOST_COLOURED = 5000;

/** Code, a command or a diff: every character, from left to right. */
export function Code({ text, isDiff }: { text: string; isDiff: boolean }): ReactNode {
  const shown = printableCode(text);
  const lines = isDiff ? shown.split(/^/m) : [];
  return (
    <pre dir="ltr" className="code">
      {isDiff && lines.length <= MOST_COLOURED
        ? keyed(lines).map(([key, line]) => (
            <span key={key} className={line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : undefined}>
              {line}
            </span>
          ))
        : shown}
    </pre>
  );
}
