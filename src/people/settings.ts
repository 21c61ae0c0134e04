import { parseDuration } from "../base/duration.js";
import { HandraiseError, messageOf } from "../base/errors.js";
import { refuseUnknownKeys } from "../base/options.js";
import { audience } from "../questions/options/schema.js";
import type { Audience } from "../questions/types.js";
import type { RoutingSettings } from "./types.js";

const CODE = "invalid_config";

/** The settings once checked. Times are in milliseconds. */
export interface RoutingRules {
  fallback: Audience | undefined;
  digestEvery: number;
  flood: { questions: number; per: number } | undefined;
}

export function checkRouting(options: RoutingSettings = {}): RoutingRules {
  refuseUnknownKeys(options, ["fallback", "digestEvery", "flood"], "routing", CODE);
  const { fallback, digestEvery = "4h", flood = {} } = options;
  return {
    fallback: fallback === undefined ? undefined : checkFallback(fallback),
    digestEvery: checkPeriod(digestEvery, "routing.digestEvery"),
    flood: flood === false ? undefined : checkFlood(flood),
  };
}

function checkFallback(fallback: Audience): Audience {
  try {
    return audience.check(fallback, "to");
  } catch (error) {
    throw new HandraiseError(CODE, `routing.fallback is written like "to": ${messageOf(error)}`);
  }
}

function checkFlood(flood: Exclude<RoutingSettings["flood"], false | undefined>): RoutingRules["flood"] {
  refuseUnknownKeys(flood, ["questions", "per"], "routing.flood", CODE);
  const { questions = 100, per = "10m" } = flood;
  if (!Number.isInteger(questions) || questions < 1 || questions > 10_000) {
    throw new HandraiseError(CODE, "routing.flood.questions must be a whole number from 1 to 10000.");
  }
  return { questions, per: checkPeriod(per, "routing.flood.per") };
}

function checkPeriod(value: unknown, name: string): number {
  const period = parseDuration(value, name, CODE);
  if (period >= 1000) return period;
  throw new HandraiseError(CODE, `${name} must be a second or more, such as "10m".`);
}
