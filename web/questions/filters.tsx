import type { ReactNode } from "react";
import type { Params } from "../base/api.js";
import { setParams, usePlace } from "../base/router.js";
import { useMe } from "../base/session.js";
import { Select } from "../ui/bits.js";
import { SearchBox, useSearch } from "../ui/page.js";

const PRIORITIES = { "": "Any priority", urgent: "Urgent", high: "High", normal: "Normal", low: "Low" };

export interface Filter {
  params: Params;
  isSettled: boolean;
  isNarrowed: boolean;
  /** Whether an admin is looking at their own questions, and not everyone's. */
  isOwn: boolean;
}

/** The filters live in the address, so that they survive a refresh and can be shared. */
export function useFilter(): Filter {
  const me = useMe();
  const { show, whose, priority, kind } = usePlace().params;
  const search = useSearch();
  const isSettled = show === "settled";
  const isOwn = me.isAdmin && whose !== "all";
  const order = isSettled ? "newest" : "urgent";
  const status = isSettled ? "settled" : "open";
  return {
    params: { status, order, search, priority, kind, answerableBy: isOwn ? me.id : undefined, brief: true },
    isSettled,
    isNarrowed: Boolean(search || priority || kind),
    isOwn,
  };
}

export function Filters({ kinds }: { kinds: ReadonlyArray<string | null> }): ReactNode {
  const { whose = "", priority = "", kind = "" } = usePlace().params;
  const known = [...new Set([kind, ...kinds])].flatMap((name) => name || []).sort();
  const kindOptions = { "": "Any kind", ...Object.fromEntries(known.map((name) => [name, name])) };
  return (
    <>
      <SearchBox label="Search questions" />
      <div className="filters">
        {useMe().isAdmin && (
          <Select
            label="Whose"
            value={whose}
            options={{ "": "Mine", all: "Everyone’s" }}
            onChange={(value) => setParams({ whose: value })}
          />
        )}
        <Select
          label="Priority"
          value={priority}
          options={PRIORITIES}
          onChange={(value) => setParams({ priority: value })}
        />
        <Select label="Kind" value={kind} options={kindOptions} onChange={(value) => setParams({ kind: value })} />
      </div>
    </>
  );
}
