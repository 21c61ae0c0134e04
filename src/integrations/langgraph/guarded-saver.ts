import type { BaseCheckpointSaver } from "@langchain/langgraph";
import { HandraiseError } from "../../base/errors.js";

/** Undocumented: the key in `configurable` by which a graph lends a checkpointer to its subgraphs. */
export const LENT_SAVER = "__pregel_checkpointer";

type Writes = Parameters<BaseCheckpointSaver["putWrites"]>;

/** A resume command's own writes are filed under an interrupt's id, or under zeros. */
const TASK_ID = /^(?!0{8}-0{4})[0-9a-f]{8}-/;

/** A graph that ignored the lent checkpointer would run unguarded, and nothing would show it. */
export async function checkLending(
  saver: BaseCheckpointSaver,
  readState: (lent: BaseCheckpointSaver) => Promise<unknown>,
): Promise<void> {
  let isUsed = false;
  const getTuple = async (): Promise<undefined> => {
    isUsed = true;
  };
  await readState(Object.create(saver, { getTuple: { value: getTuple } }));
  if (isUsed) return;
  throw new HandraiseError(
    "unsupported",
    "This graph takes no checkpointer for a single run, so two processes could resume one thread. Give a compiled " +
      "graph, from a version of @langchain/langgraph in the range of Handraise's peerDependencies.",
  );
}

/** The checkpointer for one run of a graph. `check` throws once the thread is someone else's, which ends the run. */
export function guardedSaver(saver: BaseCheckpointSaver, check: () => Promise<void>): BaseCheckpointSaver {
  let queue: Promise<unknown> = Promise.resolve();
  // In turn, so that the check cannot change the order of the writes.
  const checked = <T>(write: () => Promise<T>): Promise<T> => {
    const written = queue.then(check).then(write);
    queue = written.catch(() => {});
    return written;
  };
  const writers: Pick<BaseCheckpointSaver, "put" | "putWrites"> = {
    put: (...args) => checked(() => saver.put(...args)),
    putWrites: (...args) => checked(() => saver.putWrites(...markedAsDone(args))),
  };
  return new Proxy(saver, {
    get(_, name) {
      if (name === "put" || name === "putWrites") return writers[name];
      const member: unknown = Reflect.get(saver, name);
      return typeof member === "function" ? member.bind(saver) : member;
    },
  });
}

/**
 * LangGraph does not count a resumed node that returns nothing as finished, and runs it again, approval and all, when
 * a parallel node asks again or fails. In a subgraph the same writes can also mean a jump to the parent, so they stay.
 */
function markedAsDone(args: Writes): Writes {
  const [config, writes, task, ...rest] = args;
  const isTop = !config.configurable?.checkpoint_ns;
  const isSilent = TASK_ID.test(task) && writes.every(([channel]) => channel === "__resume__");
  return isTop && isSilent ? [config, [...writes, ["__no_writes__", null]], task, ...rest] : args;
}
