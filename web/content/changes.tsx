import { createPatch, diffWordsWithSpace } from "diff";
import { Fragment, memo, type ReactNode } from "react";
import { isRecord } from "../../src/base/options.js";
import { printable } from "../../src/base/printable.js";
import { isCode, type ShownValue } from "../../src/questions/briefing.js";
import { labelOf } from "../base/words.js";
import { keyed } from "../ui/bits.js";
import { Code } from "./code.js";
import { differencesOf, GIVE_UP_MS } from "./compare.js";
import { sourceOf } from "./text.js";

/** How much unchanged text is kept on each side of a change. */
const CONTEXT = 120;

interface Pair {
  before: unknown;
  after: unknown;
}

/** Word by word for text, line by line for code, field by field for data, and item by item for lists. */
export const Changes = memo(function Changes({ before, after, type }: Pair & { type?: ShownValue["type"] }): ReactNode {
  const changes = differencesOf(before, after);
  if (changes.length === 0) return <p className="muted">Nothing has changed.</p>;
  if (isCode(type) && typeof before === "string" && typeof after === "string") {
    const patch = createPatch("", before, after, undefined, undefined, { timeout: GIVE_UP_MS });
    if (patch) return <Code text={patch.slice(patch.indexOf("\n@@") + 1)} language="diff" />;
  }
  if (changes[0]?.path.length === 0) return <Change before={before} after={after} />;
  return (
    <dl className="fields">
      {keyed(changes).map(([key, { path, ...pair }]) => (
        <div key={key}>
          <dt>{path.join(" › ")}</dt>
          <dd>
            <Change {...pair} />
          </dd>
        </div>
      ))}
    </dl>
  );
});

/** A flat record, such as a row that was removed, as its labelled fields. */
function inOneLine(value: unknown): string {
  const fields = isRecord(value) ? Object.entries(value) : [];
  const isFlat = fields.length > 0 && fields.every(([, field]) => typeof field !== "object");
  return isFlat ? fields.map(([name, field]) => `${labelOf(name)}: ${field}`).join(" · ") : sourceOf(value);
}

function Change({ before, after }: Pair): ReactNode {
  const [old, current] = [printable(inOneLine(before)), printable(inOneLine(after))];
  // Part of an amount or an address, struck out, is easy to misread.
  const isProse = typeof before === "string" && typeof after === "string" && /\s/.test(old + current);
  const parts = (isProse && diffWordsWithSpace(old, current, { timeout: GIVE_UP_MS })) || [
    { value: old, removed: true, added: false },
    { value: current, removed: false, added: true },
  ];
  return (
    <div className="text changes" dir="auto">
      {keyed(parts.filter(({ value }) => value !== "")).map(([key, { value, added, removed }]) => (
        <Fragment key={key}>
          {added ? (
            <ins>{value}</ins>
          ) : removed ? (
            <del>{value}</del>
          ) : (
            shortened(value, key > 0, key < parts.length - 1)
          )}
        </Fragment>
      ))}
    </div>
  );
}

function shortened(text: string, followsChange: boolean, precedesChange: boolean): ReactNode {
  if (text.length < 3 * CONTEXT) return text;
  return (
    <>
      {followsChange && text.slice(0, CONTEXT).replace(/(?<=\S)\n.*$|\s+\S*$/s, "")}
      <span className="gap">unchanged text</span>
      {precedesChange && text.slice(-CONTEXT).replace(/^.*\n(?=\S)|^\S*\s+/s, "")}
    </>
  );
}
