import type { Command } from "commander";
import { HandraiseError } from "../base/errors.js";
import type { People } from "../people/types.js";
import type { Audience, Priority } from "../questions/types.js";
import { commaList } from "./arguments.js";

export interface AudienceFlags {
  to?: string[];
  skills?: string[];
  best?: boolean;
  strict?: boolean;
  topic?: string;
  tags?: string[];
  priority?: Priority;
}

export function withAudienceFlags(command: Command, byDefault = "the best person"): Command {
  return command
    .option("--to <names>", `people or groups, with commas, or "best" (default: ${byDefault})`, commaList)
    .option("--skills <names>", "skills that the person must have", commaList)
    .option("--best", "only the best of those in --to")
    .option("--topic <topic>", "what it is about")
    .option("--tags <tags>", "with commas", commaList)
    .option("--priority <priority>", "low, normal, high or urgent");
}

/** `people` is undefined with --server. */
export async function audienceOf(
  { to = [], skills, best, strict }: AudienceFlags,
  people: People | undefined,
): Promise<Audience> {
  if (to.length === 0 || to.join() === "best") {
    if (skills) return { skills, strict };
    if (strict) throw new HandraiseError("invalid_input", "--strict needs people or groups in --to, or --skills.");
    return "best";
  }
  if (to.includes("best")) throw new HandraiseError("invalid_input", "To ask only the best of several, use --best.");
  if (!skills && !best && !strict) return to;
  if (!people)
    throw new HandraiseError("unsupported", "With --server, give --to without --skills, --best and --strict.");
  const ids = new Set((await people.list({ all: true })).map(({ id }) => id));
  return {
    people: to.filter((name) => ids.has(name)),
    groups: to.filter((name) => !ids.has(name)),
    skills,
    best,
    strict,
  };
}
