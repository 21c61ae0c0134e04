import { counted } from "../base/counted.js";
import { channelsThatSent } from "../delivery/delivery-table.js";
import type { Store } from "../store/contract.js";
import type { Batch } from "./find.js";

/** Where the data may have gone that erasure cannot follow. */
export async function beyondReach(
  store: Store,
  { questions, runs }: Batch,
  rows: Record<string, number>,
): Promise<string[]> {
  const sent = (await channelsThatSent(store, questions, runs)).map(
    ({ channel, n }) => `${counted(n, "message")} by ${channel}`,
  );
  const isPostgres = store.dialect.name === "postgres";
  return [
    `Mail, chat messages and webhooks that were already sent${sent.length > 0 ? ` (${sent.join(", ")})` : ""}, and people's replies there.`,
    "Backups and exports of the store, and snapshots of its disk.",
    "What model providers, your own programs and their logs were given.",
    runs.length > 0 && "Files that the runs wrote outside their workspaces or on other machines, and agents' memories.",
    (rows.lessons ?? rows.solutions) !== undefined &&
      "What agents in other runs were told, or wrote, from the lessons and solutions that are erased.",
    isPostgres &&
      "PostgreSQL's old row versions until VACUUM FULL, and its write-ahead log, archives and replicas' copies.",
  ].filter((line) => line !== false);
}
