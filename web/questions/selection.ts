import { useState } from "react";
import type { BriefQuestion } from "../base/records.js";

/** The most that the server takes in one request. */
export const MOST_IN_BULK = 500;

interface Tick {
  question: BriefQuestion;
  /** The list that it was in when it was ticked. If it leaves that list, it is no longer open. */
  list: string | undefined;
}

export interface Selection {
  /** All that a bulk action would take, under any filter. */
  questions: BriefQuestion[];
  has(id: string): boolean;
  toggle(question: BriefQuestion): void;
  add(questions: readonly BriefQuestion[]): void;
  clear(): void;
}

/** Ticks outlast a change of filter. `list` names the list that `shown` is, and is undefined while another loads. */
export function useSelection(shown: readonly BriefQuestion[], list: string | undefined): Selection {
  const [ticks, setTicks] = useState<ReadonlyMap<string, Tick>>(new Map());
  const statusOf = (id: string): string | undefined => shown.find((item) => item.id === id)?.status;
  const isGone = ([id, tick]: [string, Tick]): boolean =>
    statusOf(id) === undefined ? list !== undefined && tick.list === list : statusOf(id) !== "open";
  if ([...ticks].some(isGone)) setTicks(new Map([...ticks].filter((entry) => !isGone(entry))));
  const add = (questions: readonly BriefQuestion[]): void => {
    const added = questions.map(
      (question) => [question.id, { question, list: statusOf(question.id) && list }] as const,
    );
    setTicks((earlier) => new Map([...new Map([...earlier, ...added])].slice(0, MOST_IN_BULK)));
  };
  return {
    questions: [...ticks.values()].map(({ question }) => question),
    has: (id) => ticks.has(id),
    toggle: (question) =>
      ticks.has(question.id) ? setTicks(new Map([...ticks].filter(([id]) => id !== question.id))) : add([question]),
    add,
    clear: () => setTicks(new Map()),
  };
}
