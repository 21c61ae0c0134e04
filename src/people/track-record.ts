import { setImmediate } from "node:timers/promises";
import { type Generated, sql } from "kysely";
import { startOfText } from "../base/values.js";
import { fold } from "../base/words.js";
import { countedAnswers, type StoredQuestion, toMaskedRecord } from "../questions/stored-question.js";
import type { Reader, Transaction } from "../store/contract.js";
import { type Arg, all, type List, queryBuilder, scalar, write } from "../store/query.js";
import { table } from "../store/table.js";
import { History } from "./ranking/history.js";
import { KEPT_CHARACTERS, packText } from "./ranking/terms.js";
import type { Subject, TrackRecord } from "./types.js";

/** A process ranks by the latest rows, and starts afresh once it holds twice as many. */
const ROWS_IN_MEMORY = 250_000;
const ROWS_A_READ = 2000;
/** On PostgreSQL a row may commit after later ones, so a number that was skipped is looked for this many rows longer. */
const LATE_WITHIN = 2000;

/** A row of this person, who is nobody, tells each process that earlier rows have changed. */
const START_AFRESH = "";

export interface WorkRecord extends Subject {
  person: string;
  questionId?: string;
  at: number;
  correct?: boolean;
  responseMs?: number;
}

interface Row {
  seq: number;
  person: string;
  question_id: string | null;
  at: number;
  correct: number | null;
  topic: string | null;
  subject: string;
}

const db = queryBuilder<{ track_record: Omit<Row, "seq"> & { seq: Generated<number>; response_ms: number | null } }>();
const trackRecord = table(db, "track_record");
const fromRecord = db.selectFrom("track_record");
const inOrder = fromRecord.select(["seq", "person", "question_id", "at", "correct", "topic", "subject"]).orderBy("seq");
const rowsAmong = all((seqs: List<number>) => inOrder.where("seq", "in", seqs));
const rowsAfter = all((seq: Arg<number>) => inOrder.where("seq", ">", seq).limit(ROWS_A_READ));
const latestFirst = fromRecord.select("seq as n").orderBy("seq", "desc").limit(1);
const latest = scalar(() => latestFirst);
/** By count and not by number, since other tenants' rows use up numbers too. */
const lastLeftOut = scalar(() => latestFirst.offset(ROWS_IN_MEMORY));
const deleteVerdicts = write((id: Arg<string>) =>
  db.deleteFrom("track_record").where("question_id", "=", id).where("correct", "is not", null),
);
const counts = fromRecord.select([
  "topic",
  sql<number>`count(case when question_id is null or correct is null then 1 end)`.as("answered"),
  sql<number>`count(case when correct = 0 then 1 end)`.as("misses"),
]);
const countsOfPerson = all((person: Arg<string>) => {
  const hits = sql<number>`count(case when correct = 1 then 1 end)`.as("hits");
  const timed = sql<number>`count(response_ms)`.as("timed");
  const waited = sql<number>`cast(coalesce(sum(response_ms), 0) as bigint)`.as("waited");
  return counts.select([hits, timed, waited]).where("person", "=", person).groupBy("topic").orderBy("topic");
});
export const countsOnTopics = all((topics: List<string>) =>
  counts.select("person").where("topic", "in", topics).groupBy(["topic", "person"]),
);

/** What a question is about, without its secrets. Many share one message, so the start of the content counts too. */
export function subjectOf(question: StoredQuestion): Subject {
  const { message, content, topic, tags } = question.asked.sensitive ? toMaskedRecord(question) : question.asked;
  return {
    message: `${message.slice(0, KEPT_CHARACTERS / 2)}\n${startOfText(content, KEPT_CHARACTERS / 2)}`,
    topic,
    tags,
  };
}

export function addWork(tx: Transaction, work: WorkRecord): void {
  const { person, questionId = null, at, correct, responseMs = null, topic } = work;
  const verdict = correct === undefined ? null : Number(correct);
  trackRecord.insert(tx, {
    person,
    question_id: questionId,
    at,
    correct: verdict,
    response_ms: responseMs,
    subject: packText(work),
    topic: topic ? fold(topic) : null,
  });
}

/** A response time runs from when the person was told, since a question may have been held. */
export function addAnswers(tx: Transaction, question: StoredQuestion): void {
  const answers = countedAnswers(question);
  if (answers.length === 0) return;
  const subject = subjectOf(question);
  for (const answer of answers) {
    const at = Date.parse(answer.at);
    const toldAt = question.progress.tellings?.find(({ person }) => person === answer.by)?.at ?? question.createdAt;
    addWork(tx, { person: answer.by, questionId: question.id, at, responseMs: Math.max(0, at - toldAt), ...subject });
  }
}

/**
 * A verdict is a row of its own, which is how other processes come to see it. Whoever voted against a wrong decision
 * was right if there were only two outcomes; among more, that is not known.
 */
export function addVerdict(tx: Transaction, question: StoredQuestion, correct: boolean): void {
  deleteVerdicts(tx, question.id);
  for (const { by, at, outcome } of countedAnswers(question)) {
    const agreed = outcome === question.progress.decision?.outcome;
    const unknown = !agreed && !correct && question.asked.choices.length > 2;
    if (unknown) continue;
    const work = { ...subjectOf(question), person: by, questionId: question.id, at: Date.parse(at) };
    addWork(tx, { ...work, correct: agreed === correct });
  }
}

/** Who answered, how fast and how well stays. What it was about goes. */
export function eraseWork(tx: Transaction, questionIds: readonly string[], now: number): void {
  trackRecord.update(tx, { question_id: questionIds }, { topic: null, subject: packText({}) });
  addWork(tx, { person: START_AFRESH, at: now });
}

export function deleteWorkOf(tx: Transaction, person: string, now: number): void {
  trackRecord.delete(tx, { person });
  addWork(tx, { person: START_AFRESH, at: now });
}

export async function summarise(reader: Reader, person: string): Promise<TrackRecord> {
  const rows = await countsOfPerson(reader, person);
  const total = (column: "answered" | "hits" | "misses" | "timed" | "waited"): number =>
    rows.reduce((sum, row) => sum + row[column], 0);
  const topics = rows.flatMap(({ topic, answered, hits, misses }) =>
    topic === null ? [] : [[topic, { answered, right: hits, wrong: misses }] as const],
  );
  return {
    answered: total("answered"),
    right: total("hits"),
    wrong: total("misses"),
    meanResponseMs: total("timed") === 0 ? null : Math.round(total("waited") / total("timed")),
    topics: Object.fromEntries(topics),
  };
}

/** The track record as an index in memory. It is built on first use, and then takes in only what is new. */
export class LiveHistory {
  private state: { history: History; last: number; skipped: Set<number>; isBuilt?: true } | undefined;
  private nextRead: Promise<History> | undefined;

  /** As it was last read, if it has been. */
  get lastKnown(): History | undefined {
    return this.state?.history;
  }

  /** Brings it up to date. The callers of one turn of the event loop share a read. */
  refresh(store: Reader): Promise<History> {
    this.nextRead ??= setImmediate().then(() => {
      this.nextRead = undefined;
      return this.read(store);
    });
    return this.nextRead;
  }

  async read(reader: Reader): Promise<History> {
    if (this.state && this.state.history.size > 2 * ROWS_IN_MEMORY) this.state = undefined;
    if (!this.state) {
      // Counting walks the rows, which a short record can be spared.
      const last = (await latest(reader)) > ROWS_IN_MEMORY ? await lastLeftOut(reader) : 0;
      this.state ??= { history: new History(), last, skipped: new Set() };
    }
    const { state } = this;
    for (let more = true; more; ) {
      const [late, rows] = await Promise.all([
        state.skipped.size > 0 ? rowsAmong(reader, [...state.skipped]) : [],
        rowsAfter(reader, state.last),
      ]);
      for (const row of [...late, ...rows]) {
        // Another caller may have taken it in while this one waited.
        if (row.seq <= state.last && !state.skipped.delete(row.seq)) continue;
        for (let seq = Math.max(state.last + 1, row.seq - LATE_WITHIN); seq < row.seq; seq++) state.skipped.add(seq);
        state.last = Math.max(state.last, row.seq);
        if (row.person !== START_AFRESH) index(state.history, row);
        else if (state.isBuilt) {
          if (this.state === state) this.state = undefined;
          return this.read(reader);
        }
      }
      for (const seq of state.skipped) if (seq < state.last - LATE_WITHIN) state.skipped.delete(seq);
      more = rows.length === ROWS_A_READ;
      // SQLite answers without yielding, and a long build would starve timers. A transaction may await only itself.
      if (more && !("afterCommit" in reader)) await setImmediate();
    }
    state.isBuilt = true;
    return state.history;
  }
}

function index(history: History, { person, question_id, at, correct, topic, subject }: Row): void {
  const key = question_id && question_id + person;
  history.add({ person, key, at, correct: correct === null ? null : correct === 1, topic, text: subject });
}
