import { loadSettings } from "../config/load-settings.js";
import { DEFAULT_STORE, open } from "../hub/open.js";
import type { Hub } from "../hub/types.js";
import type { QuestionInput } from "../questions/types.js";

/**
 * A hub for one hook event. Reading a settings file takes longer than all the rest, so with a named store it is read
 * only for a question that goes to people. Nor is it then looked for in the working folder, where the agent writes.
 */
export async function openForHook(
  flags: { store?: string; config?: string; tenant?: string },
  question: QuestionInput,
): Promise<{ hub: Hub; close(): Promise<void> }> {
  const forTenant = (hub: Hub): Hub => (flags.tenant === undefined ? hub : hub.tenant(flags.tenant));
  const named = flags.store ?? (process.env.HANDRAISE_STORE || undefined);
  if (named !== undefined) {
    const hub = await open({ store: named, jobs: "caused" });
    const needsNoSettings = flags.config === undefined || (await forTenant(hub).rules.test(question)).action !== "ask";
    if (needsNoSettings) return { hub: forTenant(hub), close: () => hub.close() };
    await hub.close();
  }
  const { upstreams: _, ...settings } = await loadSettings({ file: flags.config });
  const hub = await open({ ...settings, store: named ?? settings.store ?? DEFAULT_STORE, jobs: "caused" });
  return { hub: forTenant(hub), close: () => hub.close() };
}
