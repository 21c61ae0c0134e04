import { randomUUID } from "node:crypto";
import { sha256 } from "../../base/hash.js";
import type { Json } from "../../base/values.js";

// An event's digest covers two halves: who did what and when, which stays, and a salted hash of the details, which
// may be erased. Erasure keeps that hash and destroys the salt. So the digest still holds, and confirms no guess.
//
// The `proof` column is "DIGEST SALT", then " RECORD" if there is one. Once erased, it is "DIGEST - HASH".

export interface EventContent {
  at: number;
  type: string;
  question_id: string | null;
  run_id: string | null;
  actor: string | null;
  data: string | null;
}

export type ProvenEvent = EventContent & { proof: string | null };
type Data = Record<string, Json | undefined>;

const ERASED = "-";
/** The fields of `data` that erasure keeps. Stored digests depend on these three lists, so they never change. */
const KEPT_FIELDS: ReadonlySet<string> = new Set([
  ...["source", "channel", "rule", "version", "grant", "status", "step", "code", "person", "lessonId", "delivery"],
  ...["verdict", "correct", "model", "purpose", "inputTokens", "outputTokens"],
]);
/** In other events the outcome is whatever was sent, and need not be one of the question's. */
const KEEP_OUTCOME = ["question.decided", "answer.recorded"];
/** Its actor may be the requester, who may be the very person whose data it is. */
const ERASE_ACTOR = ["question.asked"];

/** `record` is a digest of the stored rows that the event vouches for. `data` saves parsing the event's own. */
export function prove(event: EventContent, record?: string, data: Data = parsed(event)): string {
  const salt = randomUUID();
  const digest = digestOf(event, data, hashOfDetails(event, salt, record));
  return record === undefined ? `${digest} ${salt}` : `${digest} ${salt} ${record}`;
}

export function digestIn(proof: string): string {
  return proof.split(" ", 1)[0] as string;
}

export function isErased({ proof }: Pick<ProvenEvent, "proof">): boolean {
  return proof?.split(" ")[1] === ERASED;
}

/** Undefined once the event is erased. */
export function recordIn(event: Pick<ProvenEvent, "proof">): string | undefined {
  return isErased(event) ? undefined : event.proof?.split(" ")[2];
}

/** Whether the event is as it was written, or as erasure leaves it. */
export function fitsProof(event: ProvenEvent): boolean {
  const [digest, salt = "", last] = event.proof?.split(" ") ?? [];
  const data = parsed(event);
  if (salt !== ERASED) return digest === digestOf(event, data, hashOfDetails(event, salt, last));
  const kept = keptOf(event, data);
  return kept.actor === event.actor && kept.data === event.data && digest === digestOf(event, data, last ?? "");
}

/** What erasure makes of an event. One that did not fit its proof still does not. */
export function withoutDetails(event: ProvenEvent): Pick<ProvenEvent, "actor" | "data" | "proof"> {
  const kept = keptOf(event, parsed(event));
  if (event.proof === null || isErased(event)) return { ...kept, proof: event.proof };
  const [digest, salt = "", record] = event.proof.split(" ");
  return { ...kept, proof: `${digest} ${ERASED} ${hashOfDetails(event, salt, record)}` };
}

/** Empty where `data` is not a JSON object, which only a change from outside can cause. */
export function parsed({ data }: Pick<EventContent, "data">): Data {
  try {
    return Object(JSON.parse(data ?? "{}"));
  } catch {
    return {};
  }
}

export function keptOf({ type, actor }: EventContent, data: Data): Pick<EventContent, "actor" | "data"> {
  const kept: Data = {};
  for (const field in data) {
    if (KEPT_FIELDS.has(field) || (field === "outcome" && KEEP_OUTCOME.includes(type))) kept[field] = data[field];
  }
  return { actor: ERASE_ACTOR.includes(type) ? null : actor, data: JSON.stringify(kept) };
}

function hashOfDetails({ actor, data }: EventContent, salt: string, record: string | undefined): string {
  return sha256(JSON.stringify([salt, record ?? null, actor, data]), "base64url");
}

function digestOf(event: EventContent, data: Data, details: string): string {
  const kept = keptOf(event, data);
  const { at, type, question_id, run_id } = event;
  return sha256(JSON.stringify([at, type, question_id, run_id, kept.actor, kept.data, details]), "base64url");
}
