import type { ReactNode } from "react";
import type { Run } from "../base/records.js";
import { labelOf } from "../base/words.js";
import { Badge } from "../ui/bits.js";

export const RUN_TONES = {
  running: "accent",
  waiting: "warn",
  completed: "good",
  failed: "bad",
  cancelled: "plain",
} as const;

export function RunStatus({ status }: Pick<Run, "status">): ReactNode {
  return <Badge tone={RUN_TONES[status]}>{labelOf(status)}</Badge>;
}
