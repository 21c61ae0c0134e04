import { HandraiseError } from "../base/errors.js";
import { type Client, connect } from "../client/connect.js";

export interface Remote {
  client: Client;
  caller: Awaited<ReturnType<Client["me"]>>;
}

/** These say how to load a flow, and a server loads its own. */
const LOCAL_FLAGS = { allowCode: "--allow-code", var: "--var" };

/** Connects for --server, and refuses a flag that the server would not honour. */
export async function connectToServer(url: string, flags: Record<string, unknown>): Promise<Remote> {
  const [, local] = Object.entries(LOCAL_FLAGS).find(([name]) => flags[name] !== undefined) ?? [];
  if (local) {
    throw new HandraiseError(
      "invalid_input",
      `${local} has no effect on a server's flows. Leave it out, or name a --store.`,
    );
  }
  if (!process.env.HANDRAISE_TOKEN?.trim()) {
    const message = "A server needs a token in HANDRAISE_TOKEN. An admin creates one with `handraise tokens create`.";
    throw new HandraiseError("invalid_config", message);
  }
  const client = connect(url);
  const caller = await client.me();
  if (flags.tenant !== undefined && flags.tenant !== caller.tenant) {
    const whose = caller.tenant === undefined ? "the default tenant" : `the tenant "${caller.tenant}"`;
    throw new HandraiseError("invalid_input", `HANDRAISE_TOKEN is for ${whose}. Use a token of the one in --tenant.`);
  }
  if (flags.as === undefined || flags.as === caller.id || flags.as === caller.subject) return { client, caller };
  const message = `HANDRAISE_TOKEN speaks for ${caller.id}, and a server goes by the token. Leave --as out.`;
  throw new HandraiseError("invalid_input", message);
}

export function storeOnlyError(): HandraiseError {
  return new HandraiseError(
    "unsupported",
    "This command works on the store itself, so it cannot take --server. Use --store, or the HTTP API.",
  );
}
