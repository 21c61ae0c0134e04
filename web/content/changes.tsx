import { diffWordsWithSpace } from "diff";
import { Fragment, memo, type ReactNode } from "react";
import { printable } from "../../src/base/printable.js";
import { labelOf } from "../base/words.js";
import { keyed } from "../ui/bits.js";
import { sourceOf } from "./text.js";

const GIVE_UP_MS = 300;
/** How much unchanged text is kept on each side of a change. */
const CONTEXT = 120;

interface Pair {
  before: unknown;
  after: unknown;
}

export function isSame(before: unknown, after: unknown): boolean {
  return changesOf({ before, after }, []).length === 0;
}

function changesOf({ before, after }: Pair, path: string[]): Array<Pair & { path: string[] }> {
  if (before === after) return [];
  const areAlike = typeof before === "object" && typeof after === "object";
  if (!areAlike || !before || !after || Array.isArray(before) !== Array.isArray(after))
    return [{ before, after, path }];
  const [old, current] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...current.keys()])].flatMap((key) => {
    const name = Array.isArray(after) ? String(Number(key) + 1) : labelOf(key);
    return changesOf({ before: old.get(key), after: current.get(key) }, [...path, name]);
  });
}

/** Word by word for text, and field by field for data. */
export const Changes = memo(function Changes({ before, after }: Pair): ReactNode {
  const changes = changesOf({ before, after }, []);
  if (changes.length === 0) return <p className="muted">Nothing has changed.</p>;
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

function Change({ before, after }: Pair): ReactNode {
  const [old, current] = [printable(sourceOf(before)), printable(sourceOf(after))];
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
