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

/** Stays in reach at the foot of the screen. It says so for as long as there is something below that has not been in view. */
export function DecisionBar({ end, version, remarks, isPinned, children }: DecisionBarProps): ReactNode {
  const [seen, setSeen] = useState<{ version: number; isAll: boolean }>();
  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => {
        const isAll = entries.some(({ isIntersecting }) => isIntersecting);
        setSeen((before) => ({ version, isAll: isAll || (before?.version === version && before.isAll) }));
      },
      // The bar itself covers the foot of the screen.
      { rootMargin: "0px 0px -140px 0px" },
    );
    if (end.current) observer.observe(end.current);
    return () => observer.disconnect();
  }, [end, version]);
  return (
    <div className={`decision ${isPinned ? "pinned" : ""}`}>
      {isPinned && seen && !seen.isAll && (
        <button type="button" className="unread" onClick={() => end.current?.scrollIntoView({ block: "center" })}>
          <ArrowDown /> There is more to read{remarks > 0 && `, with ${counted(remarks, "remark")}`}
        </button>
      )}
      {children}
    </div>
  );
}
