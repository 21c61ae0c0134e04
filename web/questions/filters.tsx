import type { ReactNode } from "react";
import { type Params, withParams } from "../base/api.js";
import { useSnapshot } from "../base/queries.js";
import type { List } from "../base/records.js";
import { setParams, usePlace } from "../base/router.js";
import { useMe } from "../base/session.js";
import { optionsOf, Select } from "../ui/bits.js";
import { SearchBox, useSearch } from "../ui/page.js";

const READ_EVERY_MS = 60_000;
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
  const isOwn = me.isAdmin && !whose;
  const order = isSettled ? "settled" : "urgent";
  const status = isSettled ? "settled" : "open";
  const people = { answerableBy: isOwn ? me.id : undefined, passedOnBy: whose === "passed" ? me.id : undefined };
  return {
    params: { status, order, search, priority, kind, ...people, brief: true },
    isSettled,
    isNarrowed: Boolean(search || priority || kind || whose === "passed"),
    isOwn,
  };
}

/** `shown` is the kinds in the list, which may be newer than the server's last word on them. */
export function Filters({ filter, shown }: { filter: Filter; shown: ReadonlyArray<string | null> }): ReactNode {
  const { whose = "", priority = "", kind = "" } = usePlace().params;
  const { status, answerableBy, passedOnBy } = filter.params;
  const path = withParams("kinds", { status, answerableBy, passedOnBy });
  const { items = [] } = useSnapshot<List<string>>(path, { refetchInterval: READ_EVERY_MS }).data ?? {};
  const kindOptions = optionsOf("Any kind", [kind, ...items, ...shown.map((name) => name ?? "")].sort());
  const owners: Record<string, string> = {
    "": "Mine",
    ...(useMe().isAdmin && { all: "Everyone’s" }),
    passed: "Passed on",
  };
  return (
    <>
      <SearchBox label="Search questions" />
      <div className="filters">
        <Select label="Whose" value={whose} options={owners} onChange={(value) => setParams({ whose: value })} />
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
