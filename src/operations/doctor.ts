import { messageOf } from "../base/errors.js";
import type { HubParts } from "../hub/parts.js";
import type { HubOptions } from "../hub/types.js";
import { resolveEndpoint } from "../models/endpoint.js";
import { Secrets } from "../models/secrets.js";
import { isSdkModel, parseModelSettings } from "../models/settings.js";
import { checkReading, checkRevising } from "./model-fitness.js";
import { type CheckResult, checkDurability, checkWork, checkWritable } from "./store-health.js";

export interface Finding {
  check: string;
  status: CheckResult[0];
  message: string;
}

export interface DoctorOptions {
  /** The hub's `model`. It is called only for `tryModel`. */
  model?: HubOptions["model"];
  /** Tries the model on a small set of replies and lessons. */
  tryModel?: boolean;
  /** False where the store does not exist yet, and the hub was opened on a temporary one. */
  hasStore: boolean;
  /** Asks a real question, which needs a hub that runs the jobs it causes. */
  sendTest?: { channel?: string; to?: string };
}

/** Runs every check, whichever of them fail. */
export async function diagnose(
  parts: HubParts,
  { model, tryModel = false, hasStore, sendTest }: DoctorOptions,
): Promise<Finding[]> {
  const { store } = parts.foundation;
  const checks: Array<[name: string, wanted: boolean, run: () => Promise<CheckResult[]>]> = [
    ["store", hasStore, () => checkWritable(store)],
    ["durability", hasStore, () => checkDurability(store)],
    ["work", hasStore, () => checkWork(store)],
    ["model", true, async () => checkModel(model, tryModel)],
    ["read replies", tryModel, () => checkReading(model)],
    ["apply lessons", tryModel, () => checkRevising(model)],
    ["channels", true, () => checkChannels(parts)],
    ["test question", sendTest !== undefined, () => sendTestQuestion(parts, sendTest)],
  ];
  const findings: Finding[] = [];
  for (const [check, , run] of checks.filter(([, wanted]) => wanted)) {
    const results = await run().catch((error: unknown): CheckResult[] => [["fail", messageOf(error)]]);
    findings.push(...results.map(([status, message]) => ({ check, status, message })));
  }
  return findings;
}

function checkModel(model: DoctorOptions["model"], isTried: boolean): CheckResult[] {
  if (model === undefined) return [["ok", "None is set. Questions and flows need none; agents and lessons do."]];
  if (isSdkModel(model)) return [["ok", `${model.modelId} is set.`]];
  const settings = parseModelSettings(model);
  resolveEndpoint(settings, new Secrets(process.env));
  return [
    [
      "ok",
      `${settings.model} has the key or address that it needs.${isTried ? "" : " It was not called. Try it with --model."}`,
    ],
  ];
}

async function checkChannels({ channels, registry }: HubParts): Promise<CheckResult[]> {
  const names = [...registry.local.keys()];
  if (names.length === 0) return [["ok", "None is set. Questions can be answered in the terminal and the inbox."]];
  const found = await channels.check();
  return names.flatMap((name): CheckResult[] => {
    const own = found.filter(({ channel }) => channel === name);
    if (own.length === 0) return [["warn", `${name}: It has no check of its own. Try it with --send-test.`]];
    return own.map(({ ok, message }) => [ok ? "ok" : "fail", `${name}: ${message}`]);
  });
}

async function sendTestQuestion({ channels }: HubParts, where: DoctorOptions["sendTest"]): Promise<CheckResult[]> {
  const { question, deliveries } = await channels.test(where);
  const unsent = deliveries.some(({ status }) => status === "sent") ? "warn" : "fail";
  if (deliveries.length === 0) return [["fail", `${question.id} went nowhere. Name a person with --to.`]];
  return deliveries.map(({ channel, person, status, error }) => {
    const route = `${channel}${person ? ` to ${person}` : ""}`;
    return status === "sent"
      ? ["ok", `${question.id} was sent by ${route}.`]
      : [unsent, `${question.id} was not sent by ${route}: ${error ?? status}`];
  });
}
