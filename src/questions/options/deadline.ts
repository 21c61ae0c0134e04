import { type Duration, parseDuration } from "../../base/duration.js";
import { CODE, invalid } from "./fields.js";

/** The time of a deadline that is given as a moment, or as a duration from `now`. */
export function deadlineOf(deadline: Duration | Date, now: number): number {
  const isMoment = deadline instanceof Date || (typeof deadline === "string" && /^\d{4}-\d\d-\d\dT/.test(deadline));
  if (!isMoment) return now + parseDuration(deadline, "deadline", CODE);
  if (typeof deadline === "string" && !/(Z|[+-]\d\d:?\d\d)$/i.test(deadline)) {
    throw invalid('deadline needs a time zone, as in "2030-01-31T17:00:00Z".');
  }
  const time = new Date(deadline).getTime();
  if (!(time >= 0 && time < Date.UTC(4000))) throw invalid("deadline is not a valid moment.");
  return time;
}
