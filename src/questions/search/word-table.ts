import { type Expression, type SqlBool, sql } from "kysely";
import type { Dialect, Reader } from "../../store/contract.js";
import { matchesWords, prefixQuery } from "../../store/full-text.js";
import { type Arg, all, COUNT, type Fields, fixed, type List, queryBuilder, scalar } from "../../store/query.js";
import { table } from "../../store/table.js";
import { COLUMNS, type QuestionTables, questionSizes } from "../question-table.js";

/** For LIKE, by position. */
type Patterns = Fields<Record<string, string>>;

const db = queryBuilder<
  QuestionTables & { question_words: { question_num: number; question_id: string; words: string } }
>();
const indexed = db.selectFrom("question_words").select("question_num");
const ofQuestion = indexed.where("question_num", "=", sql.ref<number>("questions.num"));

export const addWords = table(db, "question_words").insertIfNew;

export const lastQuestionNum = scalar(() => db.selectFrom("questions").select(({ fn }) => fn.max("num").as("n")));

export const unindexed = all((after: Arg<number>, upTo: Arg<number>, limit: Arg<number>) => {
  const within = questionSizes.where("num", ">", after).where("num", "<=", upTo);
  // With the bounds repeated, PostgreSQL reads the two ranges side by side instead of looking up each question.
  const words = ofQuestion.where("question_num", ">", after).where("question_num", "<=", upTo);
  return within.where(sql<boolean>`not exists ${words}`).orderBy("num").limit(limit);
});

export const questionsNumbered = all((nums: List<number>) =>
  db.selectFrom("questions").select(COLUMNS).where("num", "in", nums),
);

const matching = all((dialect: Dialect["name"], query: Arg<string>, most: Arg<number>) =>
  indexed.where(matchesWords(dialect, query)).limit(most),
);

/** The numbers of the questions in which each of these starts a word. */
export async function numsMatching(reader: Reader, words: readonly string[], most: number): Promise<number[]> {
  const rows = await matching(reader, fixed(reader.dialect.name), prefixQuery(reader.dialect, words), most);
  return rows.map(({ question_num }) => question_num);
}

export const countMatchingAmong = scalar((nums: List<number>, patterns: Patterns) =>
  db.selectFrom("question_words").select(COUNT).where("question_num", "in", nums).where(isLikeAll(patterns)),
);

/** True of a row of `questions` whose words match each of these patterns. `orUnindexed` also passes one that has no words yet. */
export function hasWords(patterns: Patterns, orUnindexed: boolean): Expression<SqlBool> {
  // As a value and not as EXISTS, so that PostgreSQL tests one question at a time and never scans all the words.
  return orUnindexed
    ? sql`${ofQuestion.where(sql<boolean>`not (${isLikeAll(patterns)})`)} is null`
    : sql`${ofQuestion.where(isLikeAll(patterns))} is not null`;
}

function isLikeAll(patterns: Patterns): Expression<SqlBool> {
  const each = Object.values(patterns).map((pattern) => sql`words like ${pattern} escape '!'`);
  return sql<boolean>`${sql.join(each, sql` and `)}`;
}
