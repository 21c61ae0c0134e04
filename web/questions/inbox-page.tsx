import { CheckCheck, Inbox, MousePointerClick, SearchX } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { withParams } from "../base/api.js";
import { useKeys } from "../base/keys.js";
import { cache, liveQuery, useLive, usePages } from "../base/queries.js";
import type { BriefQuestion } from "../base/records.js";
import { navigate, setParams, usePlace } from "../base/router.js";
import { useMe } from "../base/session.js";
import { tallyOf } from "../base/words.js";
import { Button, Tabs } from "../ui/bits.js";
import { More } from "../ui/page.js";
import { Boundary, Empty, Loaded } from "../ui/states.js";
import { BulkBar } from "./bulk-bar.js";
import { BulkDialog } from "./bulk-dialog.js";
import { type Filter, Filters, useFilter } from "./filters.js";
import { QuestionRow } from "./question-row.js";
import { QuestionView } from "./question-view.js";
import { useSelection } from "./selection.js";

export function InboxPage({ id }: { id: string | undefined }): ReactNode {
  const { params } = usePlace();
  const me = useMe();
  const filter = useFilter();
  const pages = usePages<BriefQuestion>("questions", filter.params);
  const items = pages.data ?? [];
  const [bulk, setBulk] = useState<BriefQuestion[]>();
  const selectable = items.filter(({ status }) => status === "open");
  const selection = useSelection(
    items,
    pages.data && !pages.isPlaceholderData ? withParams("", filter.params) : undefined,
  );
  const selected = selection.questions;
  const toggleAll = (): void => (selected.length > 0 ? selection.clear() : selection.add(selectable));
  const current = selectable.find((item) => item.id === id);

  const addressOf = (question?: { id: string }): string =>
    withParams(question ? `questions/${question.id}` : "", params);
  const { before, after } = useNeighbours(items, id);
  const open = (question: BriefQuestion | undefined): void => question && navigate(addressOf(question));
  const awaitsMe = (item: BriefQuestion): boolean =>
    item.id !== id &&
    item.status === "open" &&
    (item.claimedBy ?? me.id) === me.id &&
    !item.answers.some(({ by, counted }) => counted && by === me.id);
  const next = items.slice(after).find(awaitsMe) ?? items.find(awaitsMe);
  const nextId = id && next?.id;
  useEffect(() => {
    if (nextId) void cache.prefetchQuery(liveQuery(`questions/${nextId}/details`));
  }, [nextId]);
  useKeys({
    j: () => (after < items.length ? open(items[after]) : pages.more?.()),
    k: () => open(items[Math.max(before, 0)]),
    u: () => navigate(addressOf()),
    x: () => current && selection.toggle(current),
    a: toggleAll,
    b: () => selected.length > 0 && setBulk(selected),
  });

  const Title = id ? "h2" : "h1";
  return (
    <div className={`inbox ${id ? "is-reading" : ""}`}>
      <section className="list-pane" aria-label="Questions">
        <header>
          <div className="row">
            <Title className="grow">Inbox</Title>
            <Tabs
              label="Show"
              value={params.show ?? ""}
              options={{ "": "Open", settled: "Settled" }}
              onChange={(show) => setParams({ show })}
            />
          </div>
          <Filters filter={filter} shown={items.map(({ kind }) => kind)} />
        </header>
        <BulkBar
          selection={selection}
          shown={selectable}
          rest={pages.more && filter.params}
          onToggleAll={toggleAll}
          onReview={() => setBulk(selected)}
        />
        <div className="list-scroll">
          <Loaded query={pages}>
            {() =>
              items.length === 0 ? (
                <NoQuestions filter={filter} />
              ) : (
                <ul>
                  {items.map((item) => (
                    <QuestionRow
                      key={item.id}
                      question={item}
                      to={addressOf(item)}
                      isCurrent={item.id === id}
                      isSelected={selection.has(item.id)}
                      onToggle={() => selection.toggle(item)}
                    />
                  ))}
                </ul>
              )
            }
          </Loaded>
          <More more={pages.more} />
        </div>
      </section>
      <div key={id} className="reading-pane">
        {id ? (
          <Boundary>
            <QuestionView id={id} back={addressOf()} onDone={() => navigate(addressOf(next))} />
          </Boundary>
        ) : (
          items.length > 0 && (
            <Empty
              icon={MousePointerClick}
              title="Choose a question"
              action={<Button onClick={() => open(items[0])}>Open the first</Button>}
            >
              Press <kbd>j</kbd> and <kbd>k</kbd> to move through them, or <kbd>?</kbd> for all shortcuts.
            </Empty>
          )
        )}
      </div>
      {bulk && <BulkDialog questions={bulk} onActed={selection.clear} onClose={() => setBulk(undefined)} />}
    </div>
  );
}

/** The places on either side of the open question. One that has just left the list keeps its place in it. */
function useNeighbours(items: readonly BriefQuestion[], id: string | undefined): { before: number; after: number } {
  const index = items.findIndex((item) => item.id === id);
  const [last, setLast] = useState({ id, index });
  if (index >= 0 && (last.id !== id || last.index !== index)) setLast({ id, index });
  if (index >= 0) return { before: index - 1, after: index + 1 };
  const gap = last.id === id ? Math.max(last.index, 0) : 0;
  return { before: gap - 1, after: gap };
}

function NoQuestions({ filter: { isNarrowed, isSettled, isOwn } }: { filter: Filter }): ReactNode {
  const elsewhere = useLive<{ open: number }>("counts").data?.open ?? 0;
  if (isNarrowed) {
    const clear = (
      <Button onClick={() => setParams({ search: "", priority: "", kind: "", whose: undefined })}>Clear filters</Button>
    );
    return <Empty icon={SearchX} title="No question matches" action={clear} />;
  }
  if (isSettled) {
    return (
      <Empty icon={Inbox} title="Nothing is settled yet">
        Questions stay here once they are decided, have expired or are withdrawn.
      </Empty>
    );
  }
  const showAll = <Button onClick={() => setParams({ whose: "all" })}>See everyone’s ({tallyOf(elsewhere)})</Button>;
  return (
    <Empty icon={CheckCheck} title="You are all caught up" action={isOwn && elsewhere > 0 && showAll}>
      When an agent needs you, its question appears here at once.
    </Empty>
  );
}
