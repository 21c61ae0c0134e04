import { startPostgres } from "../../support/postgres-server.js";
import { checkSequences, MODELS } from "./campaign.js";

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
  try {
    // A sequence of the second model holds several questions, so a tenth as many are played.
    for (const [model, share] of [
      ["question", 1],
      ["policy", 0.1],
    ] as const) {
      const began = performance.now();
      const options = { count: Math.ceil(count * share), seed, newStore };
      const { failure, ...figures } = await checkSequences(MODELS[model], options);
      const seconds = Math.round((performance.now() - began) / 1000);
      console.log(JSON.stringify({ database, model, seed, seconds, ...figures, violations: failure ? 1 : 0 }, null, 2));
      if (failure === undefined) continue;
      console.log(failure);
      return false;
    }
    return true;
  } finally {
    await server?.remove();
  }
}
