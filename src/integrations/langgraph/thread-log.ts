import { type BaseCheckpointSaver, emptyCheckpoint, type LangGraphRunnableConfig } from "@langchain/langgraph";
import { HandraiseError } from "../../base/errors.js";
import { LeaseHolder } from "../../runs/lease-holder.js";
import type { ApprovedCall } from "./approved-calls.js";
import { guardedSaver } from "./guarded-saver.js";

const LEASE_MS = 30_000;
const RENEWAL_MS = 10_000;
/** Namespaces of the thread. A node's own always has a colon in it. */
const LOG = "handraise-log";
const MARK = "handraise-mark";
const CHANNEL = "handraise";

/** The last word on a thread. Before any, the thread counts as at rest. */
export interface Entry {
  number: number;
  /** `failed` too may have left the checkpoint half-way through a step. */
  state: "held" | "rest" | "failed";
  holder: string;
  until: number;
}

/**
 * Lets one process at a time run a thread, which LangGraph does not see to. It is a numbered log in the graph's own
 * checkpointer, where the first write for a task stands: whoever writes the next number has the thread.
 */
export class ThreadLog {
  private readonly holder = new LeaseHolder();

  constructor(
    private readonly saver: BaseCheckpointSaver,
    private readonly graph: string,
    readonly thread: string,
  ) {}

  /** The threads of a graph that were started and have not ended. */
  static async unfinished(saver: BaseCheckpointSaver, graph: string): Promise<string[]> {
    const threads: string[] = [];
    const marks = saver.list({ configurable: { checkpoint_ns: MARK } }, { filter: { unfinished: graph } });
    for await (const { config } of marks) threads.push(config.configurable?.thread_id);
    return threads;
  }

  /** `approved` is kept for whoever takes over after a crash, when the pause that it came from is gone. */
  async mark(isFinished: boolean, approved: readonly ApprovedCall[] = []): Promise<void> {
    await this.put(MARK, "0", { unfinished: isFinished ? "" : this.graph, approved });
  }

  async approvedCalls(): Promise<ApprovedCall[]> {
    const metadata: object | undefined = (await this.saver.getTuple(this.configOf(MARK, "0")))?.metadata;
    return (metadata as { approved?: ApprovedCall[] } | undefined)?.approved ?? [];
  }

  async last(): Promise<Entry> {
    return (await this.read()) ?? { number: 0, state: "rest", holder: "", until: 0 };
  }

  isBusy({ state, holder, until }: Entry): boolean {
    return state === "held" && this.holder.isAlive(holder, until, Date.now());
  }

  /** Does the work, unless anyone has had the thread since `seen`. The signal aborts if the thread is taken away. */
  async hold(seen: Entry, work: (signal: AbortSignal) => Promise<void>): Promise<boolean> {
    let { number } = seen;
    const append = async (state: Entry["state"]): Promise<boolean> => {
      const isOurs = await this.append({
        number: number + 1,
        state,
        holder: this.holder.id,
        until: Date.now() + LEASE_MS,
      });
      if (isOurs) number++;
      return isOurs;
    };
    if (!(await append("held"))) return false;
    const lost = new AbortController();
    let renewing = Promise.resolve();
    let renewedAt = Date.now();
    const renew = async (): Promise<void> => {
      // A write that fails says nothing of who has the thread, so it is tried again while the lease lasts.
      const isOurs = await append("held").catch(() => undefined);
      if (isOurs) renewedAt = Date.now();
      if (isOurs === false || Date.now() + RENEWAL_MS > renewedAt + LEASE_MS) lost.abort(this.taken());
    };
    const timer = setInterval(() => {
      renewing = renewing.then(renew);
    }, RENEWAL_MS);
    const release = async (state: Entry["state"]): Promise<void> => {
      clearInterval(timer);
      await renewing;
      // A renewal that failed may have been written all the same, so the log has the last word on the number.
      const last = await this.last();
      if (last.holder !== this.holder.id) return;
      number = last.number;
      await append(state);
    };
    try {
      await work(lost.signal);
    } catch (error) {
      await release("failed").catch(() => {});
      throw lost.signal.aborted ? lost.signal.reason : error;
    }
    await release("rest");
    return true;
  }

  /** The checkpointer, refusing writes once the thread is someone else's. That stops a process that was frozen. */
  fenced(): BaseCheckpointSaver {
    return guardedSaver(this.saver, async () => {
      if ((await this.last()).holder !== this.holder.id) throw this.taken();
    });
  }

  /** Whether the entry under this number is ours. */
  private async append(entry: Entry): Promise<boolean> {
    const id = String(entry.number).padStart(12, "0");
    const config = this.configOf(LOG, id);
    // The write comes first, so that no checkpoint is ever seen without one.
    await this.saver.putWrites(config, [[CHANNEL, entry]], CHANNEL);
    // Once for each thread, a second write tests that the first one stands.
    if (entry.number === 1) await this.saver.putWrites(config, [[CHANNEL, { ...entry, holder: "" }]], CHANNEL);
    await this.put(LOG, id, {});
    const written = await this.read(id);
    if (written?.holder) return written.holder === entry.holder;
    throw new HandraiseError(
      "unsupported",
      "This checkpointer does not keep the first write of a task, so two processes could resume one thread. " +
        "Use LangGraph's SQLite, PostgreSQL or memory checkpointer.",
    );
  }

  private async read(id?: string): Promise<Entry | undefined> {
    return (await this.saver.getTuple(this.configOf(LOG, id)))?.pendingWrites?.[0]?.[2] as Entry | undefined;
  }

  private async put(namespace: string, id: string, fields: object): Promise<void> {
    const metadata = { source: "update" as const, step: -1, parents: {}, ...fields };
    await this.saver.put(this.configOf(namespace), { ...emptyCheckpoint(), id }, metadata, {});
  }

  private configOf(namespace: string, id?: string): LangGraphRunnableConfig {
    return { configurable: { thread_id: this.thread, checkpoint_ns: namespace, checkpoint_id: id } };
  }

  private taken(): HandraiseError {
    const message = `This process lost its hold on the thread "${this.thread}", and stopped. Resume the thread.`;
    return new HandraiseError("aborted", message);
  }
}
