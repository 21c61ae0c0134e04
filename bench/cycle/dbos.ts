import { DBOS } from "@dbos-inc/dbos-sdk";
import { type Contender, Drafts, publish } from "./contender.js";

const drafts = new Drafts();
const onPause = new Map<number, () => void>();

// It tells of the pause in memory and publishes no question, both of which favour it.
const review = DBOS.registerWorkflow(
  async (ticket: number): Promise<string | null> => {
    const text = await DBOS.runStep(async () => drafts.take(ticket), { name: "draft" });
    onPause.get(ticket)?.();
    const verdict = await DBOS.recv<string>("review", 3600);
    return verdict === "approved" ? DBOS.runStep(async () => publish(text), { name: "publish" }) : null;
  },
  { name: "review" },
);

export default async function openDbos(store: string): Promise<Contender> {
  DBOS.setConfig({ name: "bench", systemDatabaseUrl: store, logLevel: "error" });
  await DBOS.launch();
  return {
    async cycle(draft: string): Promise<unknown> {
      const ticket = drafts.put(draft);
      const paused = new Promise<void>((resolve) => onPause.set(ticket, resolve));
      const handle = await DBOS.startWorkflow(review)(ticket);
      await paused;
      onPause.delete(ticket);
      await DBOS.send(handle.workflowID, "approved", "review");
      return handle.getResult();
    },
    close: () => DBOS.shutdown(),
  };
}
