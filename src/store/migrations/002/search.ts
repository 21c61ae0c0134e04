import type { Dialect } from "../../contract.js";
import { splitIndex, TENANT } from "./tenants.js";

/** Triggers keep FTS5 in step with import, prune and erasure. `secure-delete` leaves no deleted word in it. */
const SQLITE_INDEX = `
CREATE VIRTUAL TABLE word_index USING fts5(
  words, content = question_words, content_rowid = question_num, tokenize = "ascii tokenchars '_'", detail = none, columnsize = 0
);
INSERT INTO word_index (word_index, rank) VALUES ('secure-delete', 1);
CREATE TRIGGER words_added AFTER INSERT ON question_words BEGIN
  INSERT INTO word_index (rowid, words) VALUES (new.question_num, new.words);
END;
CREATE TRIGGER words_removed AFTER DELETE ON question_words BEGIN
  INSERT INTO word_index (word_index, rowid, words) VALUES ('delete', old.question_num, old.words);
END;`;

/** The words are split already, so no parser or language of the server's has a say. */
const POSTGRES_INDEX = `
ALTER TABLE question_words ADD COLUMN vector TSVECTOR
  GENERATED ALWAYS AS (array_to_tsvector(string_to_array(btrim(words), ' '))) STORED;
CREATE INDEX word_index ON question_words USING gin (vector) WITH (gin_pending_list_limit = 256);`;

/** `question_words` starts empty: masking needs code, so `SearchIndex` fills it. Its rows are never updated. */
export function searchTables({ name }: Dialect): string {
  return `
CREATE TABLE question_words (
  question_num ${name === "sqlite" ? "INTEGER" : "BIGINT"} PRIMARY KEY,
  question_id TEXT NOT NULL,
  words TEXT NOT NULL,
  ${TENANT}
);
CREATE INDEX words_of_question ON question_words (question_id);
${splitIndex("questions_settled", "questions", "settled_at, num", "settled_at IS NOT NULL")}
${name === "sqlite" ? SQLITE_INDEX : POSTGRES_INDEX}`;
}
