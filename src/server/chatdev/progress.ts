import { artifactsOf } from "../../formats/chatdev/artifacts.js";
import type { Session } from "../../formats/chatdev/session-table.js";
import type { Run } from "../../runs/types.js";
import type { Reader } from "../../store/contract.js";
import { artifactData, logData, nodeEndData, nodeEnds } from "./frames.js";

export type Frame = [type: string, data: Record<string, unknown>];

/** What one socket has been told of one run's nodes and files. */
export class Progress {
  private loggedUpTo = -1;
  private readonly started = new Set<string>();
  private readonly announced = new Set<string>();

  /** Only a page is told of starts, which light up its graph. A program may take every log frame for a node's end. */
  constructor(private readonly isPage: boolean) {}

  /** The frames that have not been sent yet. */
  async news(reader: Reader, session: Session, run: Run): Promise<Frame[]> {
    const ends = await nodeEnds(reader, run.id, this.loggedUpTo);
    this.loggedUpTo = ends.at(-1)?.seq ?? this.loggedUpTo;
    const frames = ends.map((end): Frame => ["log", nodeEndData(end)]);

    // Read after the ends, so that no node that has ended lacks its files.
    const made = (await artifactsOf(reader, run.id)).filter(({ id }) => !this.announced.has(id));
    const fresh = made.filter(({ change }) => change !== "deleted");
    for (const { id } of fresh) this.announced.add(id);
    if (fresh.length > 0)
      frames.push(["artifact_created", { session_id: session.id, events: fresh.map(artifactData) }]);

    for (const { node } of ends) this.started.delete(node);
    for (const { step } of this.isPage ? run.steps : []) {
      // The run was read before the ends, so it may list a step that has ended since.
      if (this.started.has(step) || ends.some(({ node }) => node === step)) continue;
      this.started.add(step);
      frames.push(["log", logData(Date.parse(run.updatedAt), step, "NODE_START", `Node ${step} started`)]);
    }
    return frames;
  }
}
