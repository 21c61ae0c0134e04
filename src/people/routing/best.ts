import { HOUR_MS } from "../../base/duration.js";
import type { Priority } from "../../questions/types.js";
import { describeHold, holdFor, type Load } from "../policies/load.js";
import type { Rating } from "../ranking/rank.js";
import type { Roster } from "../roster-table.js";
import type { Person } from "../types.js";

/** Each question that someone already has costs them this share of their score, so that near equals share the work. */
const COST_OF_LOAD = 0.02;
const NEWCOMER_BELOW = 5;
/** Someone at work with a full desk is taken to be free in an hour: sooner than someone who is off until tomorrow. */
const FULL_DESK_MS = HOUR_MS;

/** What choosing may want to know. Only choosing the best asks for more than the roster. */
export interface Situation {
  roster: Roster;
  now: number;
  rate(people: readonly Person[], skills: readonly string[]): Promise<Rating[]>;
  loads(people: readonly Person[]): Promise<Map<string, Load>>;
  isNewcomersTurn(): Promise<boolean>;
}

interface Places {
  count: number;
  skills: readonly string[];
  priority: Priority;
  /** One answer settles it, and nobody has passed it on. */
  isRoutine: boolean;
}

interface Contender {
  rating: Rating;
  place: number;
  load: number;
  /** How long until they could be sent it. */
  wait: number;
  hindrance: string | undefined;
}

/** Everyone in the order of choosing: those with time now by ability and load, then the rest by who is free soonest. */
export async function chooseBest(
  people: readonly Person[],
  { count, skills, priority, isRoutine }: Places,
  situation: Situation,
): Promise<{ person: string; isChosen: boolean; reasons(): string[] }[]> {
  const ratings = await situation.rate(people, skills);
  const loads = await situation.loads(people);
  const contenders = ratings.map((rating, place): Contender => {
    const load = loads.get(rating.person);
    const person = situation.roster.get(rating.person) as Person;
    const { wait, hindrance } = waitOf(person, load, priority, situation.now);
    return { rating, place, load: (load?.open ?? 0) + (load?.queued ?? 0), wait, hindrance };
  });
  const worth = ({ rating, load }: Contender): number => rating.score / (1 + COST_OF_LOAD * load);
  contenders.sort((a, b) => a.wait - b.wait || worth(b) - worth(a) || a.place - b.place);

  // Without a turn now and then, someone with no record could never get one.
  const newcomer = isRoutine && (priority === "normal" || priority === "low") ? newcomerAmong(contenders) : undefined;
  const isTheirTurn = newcomer !== undefined && (await situation.isNewcomersTurn());
  const chosen = isTheirTurn ? [newcomer] : contenders.slice(0, count);
  const explain = ({ rating, place, load, hindrance }: Contender, isChosen: boolean): string[] => {
    const reasons = [`ranks ${place + 1} of ${ratings.length} (score ${rating.score.toFixed(2)})`, ...rating.reasons()];
    if (load > 0) reasons.push(`already has ${load} to answer`);
    if (hindrance) reasons.unshift(isChosen ? `${hindrance}, but nobody else is free sooner` : hindrance);
    else if (isChosen && isTheirTurn) reasons.unshift("is new, and it is a newcomer's turn");
    else if (isChosen && place >= count) reasons.unshift("is the best of those who have time now");
    return reasons;
  };
  return contenders.map((contender) => {
    const isChosen = chosen.includes(contender);
    return { person: contender.rating.person, isChosen, reasons: () => explain(contender, isChosen) };
  });
}

/** An urgent question waits for nothing, but someone at work will see it sooner than someone asleep. */
function waitOf(
  person: Person,
  load: Load | undefined,
  priority: Priority,
  now: number,
): Pick<Contender, "wait" | "hindrance"> {
  const isUrgent = priority === "urgent";
  const hold = holdFor(person, isUrgent ? undefined : load, "normal", now);
  if (!hold) return { wait: 0, hindrance: undefined };
  const wait = hold.until === null ? FULL_DESK_MS : Date.parse(hold.until) - now;
  return { wait: isUrgent ? 1 : wait, hindrance: describeHold(person, hold) };
}

function newcomerAmong([first, ...others]: readonly Contender[]): Contender | undefined {
  const isNew = ({ rating, load }: Contender): boolean => rating.experience + load < NEWCOMER_BELOW;
  if (!first || isNew(first)) return undefined;
  return others.find((other) => isNew(other) && !other.hindrance && other.rating.declared !== 0);
}
