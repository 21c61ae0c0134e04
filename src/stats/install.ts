import type { People } from "../people/types.js";
import type { Questions } from "../questions/questions.js";
import type { ReadStats } from "./types.js";

export function installStats(questions: Questions, people: People): ReadStats {
  return async (query) => (await import("./read-stats.js")).readStats(questions, people, query);
}
