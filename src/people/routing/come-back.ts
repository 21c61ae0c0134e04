import { isoTime } from "../../base/clock.js";
import { obstacleTo } from "../../questions/eligibility.js";
import { saveProgress } from "../../questions/question-table.js";
import { countedAnswers, type StoredQuestion } from "../../questions/stored-question.js";
import type { Assignment } from "../../questions/types.js";
import type { Transaction } from "../../store/contract.js";
import { identitiesIn } from "../identities.js";
import type { PeopleContext } from "./router.js";

/** How a reason starts that says why a deputy has a question. */
const STANDS_IN = "stands in for ";

/** Gives a question back to someone who was away. A deputy who has claimed it or voted keeps it. */
export async function takeBack(
  tx: Transaction,
  context: PeopleContext,
  question: StoredQuestion,
  id: string,
): Promise<void> {
  const { foundation, roster, lifecycle } = context;
  const { assignments = [], claimedBy, passedBy = [] } = question.progress;
  const isDeputy = ({ standsInFor, reasons }: Assignment): boolean =>
    standsInFor === id && reasons.some((reason) => reason.startsWith(STANDS_IN));
  const deputy = assignments.find(isDeputy);
  if (!deputy) return;
  const identities = identitiesIn(await roster.read(tx));
  const atWork = [claimedBy, ...countedAnswers(question).map(({ by }) => by)];
  const staysWithDeputy =
    atWork.some((name) => name && identities.resolve(name) === deputy.person) ||
    passedBy.includes(id) ||
    obstacleTo("beAssigned", question, id, identities) !== undefined;
  if (staysWithDeputy) {
    deputy.reasons = deputy.reasons.map((reason) =>
      reason.startsWith(STANDS_IN) ? `stood in for ${id}, who was away` : reason,
    );
    return saveProgress(tx, question);
  }
  const others = assignments.filter((held) => held !== deputy && held.person !== id);
  const reasons = [`is back, and takes it over from ${deputy.person}`];
  await lifecycle.reassign(
    tx,
    question,
    [...others, { person: id, at: isoTime(foundation.clock.now()), reasons }],
    null,
  );
}
