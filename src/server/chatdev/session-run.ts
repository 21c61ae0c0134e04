import { isHandraiseError } from "../../base/errors.js";
import type { Session } from "../../formats/chatdev/session-table.js";
import { loadRun, type RunRow } from "../../runs/run-table.js";
import type { Run } from "../../runs/types.js";
import type { Visibility } from "../access/visibility.js";
import type { ServerContext } from "../http/context.js";

/**
 * The run of a session that the caller holds. Whoever started a run sees what it makes, a reviewer too, though of its
 * questions a reviewer sees only their own. Undefined before the first run, and once it has been pruned.
 */
export async function runOf(
  { hub, parts }: ServerContext,
  visibility: Visibility,
  { run_id }: Session,
): Promise<{ run: Run; row: RunRow } | undefined> {
  if (run_id === null) return undefined;
  const row = await loadRun(parts.foundation.store, run_id).catch((error: unknown) => {
    if (!isHandraiseError(error, "not_found")) throw error;
  });
  if (!row) return undefined;
  const whole = await hub.runs.get(run_id);
  const result = await visibility.masked({ output: whole.output, error: whole.error }, row);
  return { run: { ...(await visibility.showRun(whole, row)), ...result }, row };
}
