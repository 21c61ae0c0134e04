import { ERASED } from "../base/erased.js";
import type { Asked, Progress, StoredQuestion } from "../questions/stored-question.js";
import type { Answer } from "../questions/types.js";
import type { Head } from "../runs/head.js";
import type { RunRow } from "../runs/run-table.js";
import type { RunError } from "../runs/types.js";

// What erasure leaves. Each field that stays is named here, so a field that is added later is erased.

/** Who was asked, who answered what and when, and what settled it. */
export function remainsOfQuestion(question: StoredQuestion, erasedAt: string): StoredQuestion {
  const { kind, to, quorum, priority, step, previousId, ruling, choices } = question.asked;
  const { assignments, answers, comments, decision, execution, executionLease, withdrawal } = question.progress;
  const chosen = [decision, ...(answers ?? [])].map((answer) => answer?.outcome);
  const asked: Asked = {
    message: ERASED,
    choices: choices.filter(({ name }) => chosen.includes(name)).map(({ name, means }) => defined({ name, means })),
    ...{ kind, to, quorum, priority, step, previousId },
    ruling: ruling && defined({ version: ruling.version, rule: ruling.rule }),
  };
  const progress: Progress = {
    erasedAt,
    assignments: assignments?.map(({ person, at, standsInFor }) =>
      defined({ person, at, reasons: [ERASED], standsInFor }),
    ),
    handedOver: question.progress.handedOver,
    answers: answers?.map(remainsOfAnswer),
    comments: comments?.map(({ by, role, at, version }) => defined({ by, role, at, version, text: ERASED })),
    decision: decision && remainsOfDecision(decision),
    execution: execution && { ...execution, result: null },
    executionLease,
    withdrawal: withdrawal && { by: withdrawal.by, reason: null },
  };
  return { ...question, asked: defined(asked), progress: defined(progress) };
}

/** That there was an edit stays, so that nobody takes the original for what was approved. */
function withoutWords({ edited }: Pick<Answer, "edited">): Pick<Answer, "text" | "data" | "edited"> {
  return { text: null, data: null, edited: edited === null ? null : ERASED };
}

function remainsOfAnswer(answer: Answer): Answer {
  const { by, at, channel, outcome, counted, version, saw } = answer;
  const blank = { ...withoutWords(answer), attachments: [], metadata: {}, reading: null };
  return defined({ by, at, channel, outcome, counted, version, saw, ...blank });
}

/** `evidence` holds only ids, the names of rules, and figures. */
function remainsOfDecision(decision: NonNullable<Progress["decision"]>): Progress["decision"] {
  const { outcome, source, by, channel, at, evidence } = decision;
  return defined({ outcome, source, by, channel, at, evidence, ...withoutWords(decision) });
}

/** The columns that change. Its flow, status, owner and times stay. */
export function remainsOfRun({ error }: RunRow, erasedAt: string): Partial<RunRow> {
  const head: Head = { cursor: null, firings: [], nextFiring: 1, nextSeq: 1, live: [], asked: [], erasedAt };
  const failure: RunError | null = JSON.parse(error ?? "null");
  return {
    ...{ key: null, fingerprint: null, output: null, mail: "", head: JSON.stringify(head) },
    error: failure && JSON.stringify({ code: failure.code, message: ERASED, step: failure.step }),
  };
}

function defined<T extends object>(record: T): T {
  return Object.fromEntries(Object.entries(record).filter(([, value]) => value !== undefined)) as T;
}
