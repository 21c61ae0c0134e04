import { channel } from "node:diagnostics_channel";

export const FAULT_CHANNEL = "handraise:fault-point";

export interface FaultPoint {
  moment: "before-commit" | "after-commit";
  /** The types of the events that the commit adds, such as `question.decided`. */
  events: string[];
}

const faults = channel(FAULT_CHANNEL);

/** A place where the fault suite may kill or freeze the process. It does nothing unless someone has subscribed. */
export function reachFaultPoint(moment: FaultPoint["moment"], events: () => string[]): void {
  if (faults.hasSubscribers) faults.publish({ moment, events: events() } satisfies FaultPoint);
}
