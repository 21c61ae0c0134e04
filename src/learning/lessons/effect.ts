import type { LessonEffect } from "./types.js";

/** One wording for the command line and the inbox. */
export function describeEffect({ checked, applied, correctedAgain }: LessonEffect): string {
  if (checked === 0) return "No draft has been checked against it yet.";
  const again = correctedAgain === 0 ? "No reviewer has corrected" : "Reviewers corrected";
  const where = correctedAgain === 0 ? "" : ` in ${correctedAgain} of them`;
  return `Applied to ${applied} of ${checked} ${checked === 1 ? "draft" : "drafts"} checked. ${again} the same thing again${where}.`;
}
