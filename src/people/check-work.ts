import { HandraiseError } from "../base/errors.js";
import { checkName, checkNames, refuseUnknownKeys } from "../base/options.js";
import type { WorkRecord } from "./track-record.js";
import type { RankInput, RecordInput, Subject } from "./types.js";

const CODE = "invalid_input";
const SUBJECT = ["message", "topic", "tags", "at"];

export function checkRecord(input: RecordInput, now: number): WorkRecord {
  refuseUnknownKeys(input, [...SUBJECT, "person", "correct", "responseMs"], "A record", CODE);
  const { correct, responseMs } = input;
  if (correct !== undefined && typeof correct !== "boolean")
    throw new HandraiseError(CODE, "correct must be true or false.");
  if (responseMs !== undefined && !(typeof responseMs === "number" && responseMs >= 0 && responseMs < 1e13)) {
    throw new HandraiseError(CODE, "responseMs must be a number of milliseconds, from 0.");
  }
  return {
    ...checkSubject(input),
    person: checkName(input.person, "person", CODE),
    at: checkMoment(input.at, now),
    correct,
    responseMs: responseMs === undefined ? undefined : Math.round(responseMs),
  };
}

export function checkRank(input: RankInput, now: number): Omit<RankInput, "at"> & { at: number } {
  refuseUnknownKeys(input, [...SUBJECT, "skills", "among"], "What to rank for", CODE);
  const { skills, among } = input;
  return {
    ...checkSubject(input),
    skills: skills && checkNames(skills, "skills", CODE),
    among: among && checkNames(among, "among", CODE),
    at: checkMoment(input.at, now),
  };
}

export function checkMoment(at: Date | undefined, now: number): number {
  if (at === undefined) return now;
  if (at instanceof Date && at.getTime() >= Date.UTC(1000) && at.getTime() < Date.UTC(4000)) return at.getTime();
  throw new HandraiseError(CODE, "at must be a valid Date.");
}

/** Imported history is taken as it comes: a tag may be any text, and a topic may be empty. */
function checkSubject({ message, topic, tags }: Subject): Subject {
  if (message != null && typeof message !== "string") throw new HandraiseError(CODE, "message must be text.");
  if (tags != null && !(Array.isArray(tags) && tags.every((tag) => typeof tag === "string"))) {
    throw new HandraiseError(CODE, "tags must be a list of text.");
  }
  return {
    message: message ?? "",
    topic: topic == null || topic === "" ? null : checkName(topic, "topic", CODE),
    tags: tags?.map((tag: string) => tag.slice(0, 512)) ?? [],
  };
}
