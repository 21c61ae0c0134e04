import { lazy, type ReactNode, Suspense } from "react";
import { printableCode } from "../../src/base/printable.js";
import { keyed } from "../ui/bits.js";
import { Boundary } from "../ui/states.js";

const Highlight = lazy(() => import("./highlight.js"));

/** Past these, colouring would be slow. All of it is still shown. */
const MOST_DIFF_LINES = 5000;
const LONGEST_HIGHLIGHTED = 20_000;
const LINE_CLASSES: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };

/** The names under which tools take code. A field's text is shown whole whichever way it is drawn. */
const LANGUAGES_OF_FIELDS: Array<[RegExp, string]> = [
  [/^(command|cmd|shell|bash)$/i, "shell"],
  [/^(diff|patch)$/i, "diff"],
  [/^sql$/i, "sql"],
  [/^((old|new)_?(string|str|source)|script|source_?code|snippet)$/i, "code"],
];

/** `diff`, `code` or a language, for a field of some data that holds code. */
export function languageOf(name: string, text: string, fields: object): string | undefined {
  if (/^(diff --git |--- .*\n\+\+\+ )/.test(text)) return "diff";
  if (/^(query|statement)$/i.test(name) && /^\s*(select|insert|update|delete|drop|alter|create|with)\s/i.test(text))
    return "sql";
  // A short `code` is more often a voucher's or a country's.
  if (name === "code" && /[\n(]/.test(text)) return "code";
  if (name === "content" && ("file_path" in fields || "path" in fields)) return "code";
  return LANGUAGES_OF_FIELDS.find(([pattern]) => pattern.test(name))?.[1];
}

/** Code, a command or a diff: every character, from left to right. */
export function Code({ text, language }: { text: string; language: string }): ReactNode {
  const shown = printableCode(text);
  return (
    <pre dir="ltr" className="code">
      {language === "diff" ? (
        diffLines(shown)
      ) : shown.length > LONGEST_HIGHLIGHTED ? (
        shown
      ) : (
        <Boundary fallback={shown}>
          <Suspense fallback={shown}>
            <Highlight text={shown} language={language} />
          </Suspense>
        </Boundary>
      )}
    </pre>
  );
}

function diffLines(text: string): ReactNode {
  const lines = text.split(/^/m);
  if (lines.length > MOST_DIFF_LINES) return text;
  return keyed(lines).map(([key, line]) => (
    <span key={key} className={LINE_CLASSES[line.charAt(0)]}>
      {line}
    </span>
  ));
}
