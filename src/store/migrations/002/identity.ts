import type { Dialect } from "../../contract.js";
import { TENANT } from "./tenants.js";

/** `lesson_authors` has a row for each lesson that one person gave and nobody else has changed. */
export function identityTables(_dialect: Dialect): string {
  return `
CREATE TABLE lesson_authors (
  lesson_id TEXT PRIMARY KEY,
  person TEXT NOT NULL,
  ${TENANT}
);`;
}

/** The audit log says who changed each lesson. The `data` of those events is `{"lessonId":"ID"}`. */
export function lessonAuthors(_dialect: Dialect): string {
  return `
INSERT INTO lesson_authors (lesson_id, person)
SELECT lessons.id, min(actor) FROM events JOIN lessons ON lessons.id = substr(data, 14, abs(length(data) - 15))
WHERE type LIKE 'lesson.%' AND (type <> 'lesson.repeated' OR question_id IS NULL)
GROUP BY lessons.id
HAVING count(DISTINCT actor) = 1 AND count(actor) = count(*)
  AND count(CASE WHEN type IN ('lesson.added', 'lesson.proposed') THEN 1 END) = 1;`;
}

/** Format 1 could assign a question to a contact address, and lists now look for it under its owner's id. */
export function assignmentsById({ name }: Dialect): string {
  const contacts =
    name === "sqlite" ? "json_each(profile, '$.contacts')" : "json_each_text(CAST(profile AS json) -> 'contacts')";
  return `
INSERT INTO assignments (person, question_id, question_num, open_urgency)
SELECT DISTINCT owners.id, question_id, question_num, open_urgency
FROM assignments JOIN (
  SELECT min(people.id) AS id, lower(contact.value) AS address FROM people, ${contacts} AS contact
  GROUP BY lower(contact.value) HAVING count(DISTINCT people.id) = 1
) AS owners ON owners.address = lower(person)
WHERE person NOT IN (SELECT id FROM people)
ON CONFLICT DO NOTHING;`;
}
