import type { ReactNode } from "react";
import { type Params, request, withParams } from "../base/api.js";
import { useAction } from "../base/queries.js";
import type { BriefQuestion, List } from "../base/records.js";
import { Button, Failure } from "../ui/bits.js";
import { MOST_IN_BULK, type Selection } from "./selection.js";

interface BulkBarProps {
  selection: Selection;
  /** The open questions on the screen. */
  shown: readonly BriefQuestion[];
  /** The list's filter, where it has more pages. */
  rest: Params | undefined;
  onToggleAll(): void;
  onReview(): void;
}

export function BulkBar({ selection, shown, rest, onToggleAll, onReview }: BulkBarProps): ReactNode {
  const count = selection.questions.length;
  const elsewhere = count - shown.filter(({ id }) => selection.has(id)).length;
  const addRest = useAction(
    () => request<List<BriefQuestion>>("GET", withParams("questions", { ...rest, limit: MOST_IN_BULK })),
    ({ items }) => selection.add(items),
  );
  if (shown.length + count === 0) return null;
  return (
    <div className="bulk-bar">
      <label className="row grow">
        <input type="checkbox" checked={count > 0} onChange={onToggleAll} />
        {count > 0
          ? `${count} selected${elsewhere > 0 ? `, ${elsewhere} not shown` : ""}${count === MOST_IN_BULK ? " (the most at once)" : ""}`
          : `Select all ${shown.length}${rest ? " shown" : ""}`}
      </label>
      {count > 0 && (
        <Button look="primary" onClick={onReview}>
          Review together
        </Button>
      )}
      {rest && count === shown.length && elsewhere === 0 && (
        <Button look="quiet" disabled={addRest.isPending} onClick={() => addRest.mutate()}>
          Select the other pages too
        </Button>
      )}
      <Failure error={addRest.error} />
    </div>
  );
}
