import { endsWithin, keepingAlive } from "../base/clock.js";
import type { HubParts } from "./parts.js";

/** Runs and jobs cause each other, so this loops until neither has work under way. Returns whether there was any. */
async function finishWork({ foundation, engine }: HubParts): Promise<boolean> {
  let hadWork = false;
  while ((await engine.finishHeld()) || (await foundation.jobs.finishCaused())) hadWork = true;
  return hadWork;
}

export function whenIdle(parts: HubParts): Promise<void> {
  const settle = async (): Promise<void> => {
    await finishWork(parts);
    do await parts.foundation.jobs.runDue();
    while (await finishWork(parts));
    await parts.sealer.sealNow();
  };
  return keepingAlive(settle());
}

export async function shutDown(parts: HubParts, timeoutMs: number): Promise<void> {
  const { jobs, store } = parts.foundation;
  parts.health.stop();
  const drain = async (): Promise<void> => {
    await parts.channels.stop();
    await jobs.stopTaking();
    await finishWork(parts);
  };
  await endsWithin(drain(), timeoutMs);
  jobs.stop();
  await parts.engine.stop();
  parts.closing.abort();
  parts.inProcessRetries?.giveUp();
  await endsWithin(parts.sealer.sealNow(), timeoutMs);
  parts.tenants.clear();
  await store.close();
}
