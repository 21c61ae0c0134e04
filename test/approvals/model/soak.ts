import { startPostgres } from "../../support/postgres-server.js";
import { checkSequences } from "./campaign.js";

/** Prints what the sequences reached, and gives whether all of them kept the guarantee. */
export async function soakApprovals(database: string, count: number, seed: number) {
  const server = database === "postgres" ? await startPostgres() : undefined;
  let stores = 0;
  const newStore = () => {
    if (stores++ > 0) console.error(`${database}: ${stores - 1} stores of sequences done`);
    if (!server) return ":memory:";
    const url = new URL(server.url);
    url.searchParams.set("schema", `approvals_${stores}`);
    return url.href;
  };
  const began = performance.now();
  const { failure, ...figures } = await checkSequences({ count, seed, newStore }).finally(() => server?.remove());
  const seconds = Math.round((performance.now() - began) / 1000);
  console.log(JSON.stringify({ database, seed, seconds, ...figures, violations: failure ? 1 : 0 }, null, 2));
  if (failure) console.log(failure);
  return failure === undefined;
}
