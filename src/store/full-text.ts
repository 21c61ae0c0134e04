import { type Expression, type SqlBool, sql } from "kysely";
import type { Dialect } from "./contract.js";
import type { Arg } from "./query.js";

/** A query for `matchesWords`: every one of these starts a word. They hold only letters, digits and `_`. */
export function prefixQuery({ name }: Dialect, words: readonly string[]): string {
  return name === "sqlite"
    ? words.map((word) => `"${word}"*`).join(" ")
    : words.map((word) => `'${word}':*`).join(" & ");
}

/**
 * True of the rows of `question_words` that the database's own index finds. SQLite's index gives only row numbers, so
 * the conditions that `compile` puts on `question_words` still confine the result.
 */
export function matchesWords(dialect: Dialect["name"], query: Arg<string>): Expression<SqlBool> {
  return dialect === "sqlite"
    ? sql`question_num in (select rowid from word_index where word_index match ${query})`
    : sql`vector @@ cast(${query} as tsquery)`;
}
