import type { StoredQuestion } from "../../questions/stored-question.js";
import type { Transaction } from "../../store/contract.js";
import type { AutomaticDecision } from "../types.js";
import { type DecisionRow, lockDecision, saveVerdict } from "./decision-table.js";
import type { OversightRecorder } from "./recorder.js";

export type Review = NonNullable<AutomaticDecision["review"]>;

export interface ReviewParts {
  readonly recorder: OversightRecorder;
  /** Told of each new or changed verdict on one of its decisions. `before` is the verdict that it replaces. */
  readonly autopilot: {
    countVerdict(
      tx: Transaction,
      question: StoredQuestion,
      isRight: boolean,
      before: boolean | undefined,
    ): Promise<void>;
  };
}

/** Stores a verdict on an automatic decision, and tells what made it. Undefined where people decided. */
export async function saveReview(
  tx: Transaction,
  { recorder, autopilot }: ReviewParts,
  question: StoredQuestion,
  given: Review,
): Promise<DecisionRow | undefined> {
  const row = await lockDecision(tx, question.id);
  if (!row) return undefined;
  const review = JSON.stringify(given);
  saveVerdict(tx, question.id, given.verdict, review);
  if (row.verdict !== given.verdict) {
    const isRight = given.verdict === "right";
    if (row.source === "rule" && row.decider !== null) await recorder.check(tx, question, row.decider, isRight);
    const before = row.verdict === "none" ? undefined : row.verdict === "right";
    if (row.source === "autopilot") await autopilot.countVerdict(tx, question, isRight, before);
  }
  return { ...row, review };
}
