import type { QuestionChange } from "../../questions/change.js";
import { idsOf } from "../../questions/lifecycle.js";
import { meaningOf } from "../../questions/quorum.js";
import type { StoredQuestion } from "../../questions/stored-question.js";
import type { Reader, Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import { loadVersion } from "../rule-table.js";
import { countDisagreements, insertDecision, saveCheck } from "./decision-table.js";

/** One disagreement may be a slip. A rule is disputed from the second among its latest checks. */
const DISPUTED = { disagreements: 2, among: 20 };

export async function isDisputed(reader: Reader, rule: string, since: number): Promise<boolean> {
  return (await countDisagreements(reader, rule, since, DISPUTED.among)) >= DISPUTED.disagreements;
}

/** Tells the admins, in the transaction of the check that showed it. */
export type AlertOfDispute = (
  tx: Transaction,
  alert: { cause: string; message: string; questionId: string },
) => Promise<void>;

/** Keeps the list of what was decided without a person, and the record of what people think of each rule. */
export class OversightRecorder {
  constructor(
    private readonly foundation: Foundation,
    private readonly alert: AlertOfDispute,
  ) {}

  observe(tx: Transaction, { type, question }: QuestionChange): Promise<void> | undefined {
    const { decision } = question.progress;
    if (type !== "settled" || !decision) return undefined;
    const { source, by, outcome, edited, evidence } = decision;
    const { kind = null, ruling } = question.asked;
    // A blank reply takes the default outcome, but a person sent it.
    if (source === "person" || source === "quorum" || (source === "default" && by !== null)) {
      if (ruling?.audit === undefined) return undefined;
      return this.check(tx, question, ruling.audit, meaningOf(question, outcome) === "approve" && edited === null);
    }
    const decider =
      source === "rule" ? ruling?.rule : source === "grant" ? (evidence as { grant: string }).grant : null;
    const row = { question_id: question.id, source, kind, decider: decider ?? null, version: ruling?.version ?? null };
    insertDecision(tx, { ...row, person: by, verdict: "none", review: null });
    return undefined;
  }

  /** Records whether a person agreed with a rule, and says so if that makes it disputed. */
  async check(tx: Transaction, question: StoredQuestion, rule: string, agreed: boolean): Promise<void> {
    const version = question.asked.ruling?.version ?? 0;
    const row = { question_id: question.id, rule, version, agreed: Number(agreed) };
    if (agreed) return saveCheck(tx, row);
    const stored = await loadVersion(tx, version);
    const since = stored?.since[stored.rules.findIndex(({ name }) => name === rule)] ?? version;
    const wasDisputed = await isDisputed(tx, rule, since);
    saveCheck(tx, row);
    if (wasDisputed || !(await isDisputed(tx, rule, since))) return;
    this.foundation.audit.append(tx, { type: "rule.disputed", ...idsOf(question), data: { rule, version } });
    const message = `People have started to disagree with the rule "${rule}", most recently on question ${question.id}. It still applies: change it, or pause automatic decisions.`;
    await this.alert(tx, { cause: `${rule}\n${since}`, message, questionId: question.id });
  }
}
