import { isoTime } from "../../base/clock.js";
import { HandraiseError } from "../../base/errors.js";
import type { Store } from "../contract.js";
import { type Seal, sealEvents } from "./seals.js";

const NAME = "handraise-checkpoint";
const LINE = new RegExp(`${NAME} at=\\S+(?: tenant=(\\S+))? seal=(\\d+) event=(\\d+) sha256=([0-9a-f]{64})\\b`);

/** Seals all that has committed, and words the last seal as one line. */
export async function takeCheckpoint(store: Store): Promise<string> {
  const { num, last_seq, hash } = await sealEvents(store);
  const tenant = store.tenant ? ` tenant=${encodeURIComponent(store.tenant)}` : "";
  return `${NAME} at=${isoTime(store.clock.now())}${tenant} seal=${num} event=${last_seq} sha256=${hash}`;
}

/** This tenant's checkpoints in a text. Other lines are passed over, since the text may be a log or an email. */
export function readCheckpoints(text: unknown, tenant: string | undefined): Seal[] {
  if (typeof text !== "string") throw invalid("The checkpoints must be text, one on each line.");
  const found: Seal[] = [];
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    if (!line.includes(`${NAME} `)) continue;
    const [, whose = "", num, lastSeq, hash] = LINE.exec(line) ?? [];
    if (!hash) throw invalid(`The checkpoint on line ${index + 1} is damaged or cut short.`);
    if (whose === encodeURIComponent(tenant ?? "")) found.push({ num: Number(num), last_seq: Number(lastSeq), hash });
  }
  if (found.length > 0) return found;
  const whose = tenant ? `the tenant "${tenant}"` : "the default tenant";
  throw invalid(`No checkpoint of ${whose} was given. Give the lines that \`handraise audit checkpoint\` printed.`);
}

/** The tenants that have a checkpoint in a text, with undefined for the default one. */
export function tenantsIn(text: string): Array<string | undefined> {
  return [...text.matchAll(new RegExp(LINE, "g"))].map(([, whose]) => whose && decodeURIComponent(whose));
}

function invalid(message: string): HandraiseError {
  return new HandraiseError("invalid_input", message);
}
