import { MOST } from "../base/fixed-limits.js";
import { oneLine } from "../base/printable.js";
import type { Directory } from "../questions/directory.js";
import { meaningOf } from "../questions/quorum.js";
import { type StoredQuestion, toMaskedRecord } from "../questions/stored-question.js";
import type { Reader } from "../store/contract.js";
import { pastQuestions, wasDecidedByPeople } from "./history.js";
import { judge } from "./judge.js";
import { RuleBook } from "./rule-book.js";
import type { NamedRule } from "./schema.js";
import type { Replay, ReplayDifference } from "./types.js";

/** Judges every stored question by a draft, and sets that beside what happened. */
export async function replay(
  draft: readonly NamedRule[],
  kind: string | undefined,
  reader: Reader,
  directory: Directory,
): Promise<Replay> {
  const book = new RuleBook(0, draft);
  const identities = await directory.identities(reader);
  const circumstances = { directory, identities, isPaused: false, isSampled: () => false };
  const tallies = new Map(draft.map(({ name, action }) => [name, { rule: name, action, questions: 0 }]));
  const rules = [...tallies.values()];
  const counts = { questions: 0, allowed: 0, refused: 0, fewer: 0, doubtful: 0, differing: 0 };
  const result: Replay = { ...counts, rules, differences: [] };
  for await (const past of pastQuestions(reader, kind)) {
    const { question, decision, isDoubtful, mayGrant, mayAutopilot } = await judge(book, past, circumstances);
    const tally = tallies.get(question.asked.ruling?.rule ?? "");
    result.questions++;
    if (isDoubtful && !decision) result.doubtful++;
    if (tally && (decision || tally.action === "ask")) tally.questions++;
    const source = past.progress.decision?.source;
    const wasSpared = source === "rule" || source === "grant" || source === "autopilot";
    const isSpared =
      decision !== undefined || (source === "grant" && mayGrant) || (source === "autopilot" && mayAutopilot);
    result.fewer += Number(isSpared) - Number(wasSpared);
    if (!decision || !tally || tally.action === "ask") continue;
    result[tally.action === "allow" ? "allowed" : "refused"]++;
    const difference = differenceIn(past, tally.rule, tally.action);
    if (difference && ++result.differing <= MOST.page) result.differences.push(difference);
  }
  return result;
}

function differenceIn(past: StoredQuestion, rule: string, action: "allow" | "refuse"): ReplayDifference | undefined {
  const { decision } = past.progress;
  if (!decision || !wasDecidedByPeople(past)) return undefined;
  const { outcome, by } = decision;
  const edited = decision.edited !== null;
  const meaning = meaningOf(past, outcome);
  if (action === "allow" ? meaning === "approve" && !edited : meaning === "reject") return undefined;
  const { id, kind, message } = toMaskedRecord(past);
  return { questionId: id, kind, message: oneLine(message, 200), rule, action, outcome, edited, by };
}
