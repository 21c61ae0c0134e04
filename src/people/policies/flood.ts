import { countLatestOpen } from "../../questions/question-queries.js";
import type { StoredQuestion } from "../../questions/stored-question.js";
import type { Reader } from "../../store/contract.js";
import type { RoutingRules } from "../settings.js";

/** How many times the limit to look back among open questions, since other flows ask too. */
const LOOK_BACK = 5;
const MOST_SOURCES = 1000;

/** Notices a flow that asks faster than people answer. */
export class FloodGuard {
  /** How many more questions of each source may pass uncounted. It only saves queries: the store has the truth. */
  private readonly headroom = new Map<string, number>();

  constructor(private readonly limit: NonNullable<RoutingRules["flood"]>) {}

  /** Whether this question can pass without a look at the store. */
  isClear({ asked, owner }: StoredQuestion): boolean {
    const source = sourceOf(asked.kind, owner);
    const room = this.headroom.get(source) ?? 0;
    if (room > 0) this.headroom.set(source, room - 1);
    return room > 0;
  }

  /** Describes the flood that this stored question is part of, if it is. */
  async find(
    reader: Reader,
    { asked, owner, createdAt }: StoredQuestion,
  ): Promise<{ source: string; message: string } | undefined> {
    const source = sourceOf(asked.kind, owner);
    const latest = await countLatestOpen(reader, this.limit.questions * LOOK_BACK, createdAt - this.limit.per);
    const open = latest.reduce((sum, row) => sum + (sourceOf(row.kind, row.owner) === source ? row.n : 0), 0);
    if (this.headroom.size >= MOST_SOURCES) this.headroom.clear();
    // Half, because other processes are using up the same room.
    this.headroom.set(source, Math.floor((this.limit.questions - open) / 2));
    if (open <= this.limit.questions) return undefined;
    const message = `More than ${this.limit.questions} recent questions from ${source} are unanswered. Its further questions are held back and come as digests. If it is looping, stop it and withdraw them.`;
    return { source, message };
  }
}

/** A flow's questions have the kind `flow/step`. */
function sourceOf(kind: string | null | undefined, owner: string | null): string {
  if (kind) return `"${kind.split("/", 1)[0]}"`;
  return owner ? `the caller "${owner}"` : "the library";
}
