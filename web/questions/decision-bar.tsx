import { ArrowDown } from "lucide-react";
import { type ReactNode, type RefObject, useEffect, useState } from "react";
import { counted } from "../base/words.js";

interface DecisionBarProps {
  /** What follows all that an approver must see. */
  end: RefObject<HTMLElement | null>;
  /** Changes when more has been said. */
  version: number;
  remarks: number;
  /** A bar of many outcomes would cover the page. */
  isPinned: boolean;
  children: ReactNode;
}

/** All of the page above the bar, however far it has been scrolled. */
const READ_SO_FAR = "10000000px 0px -70px 0px";

/**
 * Stays in reach at the foot of the screen, and says so while there is more below. Nobody expects remarks under the
 * content, so until those have been in view the bar only leads to them.
 */
export function DecisionBar({ end, version, remarks, isPinned, children }: DecisionBarProps): ReactNode {
  const [seen, setSeen] = useState<{ version: number; isAll: boolean }>();
  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => {
        const isAll = entries.some(({ isIntersecting }) => isIntersecting);
        setSeen((before) => ({ version, isAll: isAll || (before?.version === version && before.isAll) }));
      },
      { root: end.current?.closest(".reading-pane"), rootMargin: READ_SO_FAR },
    );
    if (end.current) observer.observe(end.current);
    return () => observer.disconnect();
  }, [end, version]);
  const hasMore = isPinned && seen?.isAll === false;
  const leadsToRemarks = hasMore && remarks > 0;
  const lead = (text: string): ReactNode => (
    <button type="button" className="unread" onClick={() => end.current?.scrollIntoView({ block: "center" })}>
      <ArrowDown /> {text}
    </button>
  );
  return (
    <>
      {leadsToRemarks && (
        <div className="decision pinned">{lead(`Read ${counted(remarks, "remark")}, then answer`)}</div>
      )}
      <div className={`decision ${isPinned && !leadsToRemarks ? "pinned" : ""}`}>
        {hasMore && !leadsToRemarks && lead("There is more to read")}
        {children}
      </div>
    </>
  );
}
