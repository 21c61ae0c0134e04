import { HandraiseError } from "../base/errors.js";
import { refuseUnknownKeys } from "../base/options.js";
import { MODEL_APPROVALS } from "../models/read-reply.js";
import type { HubOptions } from "./types.js";

const OPTIONS: ReadonlyArray<keyof HubOptions> = [
  "store",
  "flows",
  "channels",
  "model",
  "modelApprovals",
  "embedder",
  "lessons",
  "routing",
  "publicUrl",
  "clock",
  "limits",
  "logger",
  "jobs",
  "concurrency",
  "restoreFlows",
  "allowCode",
];

export function checkHubOptions(options: HubOptions): void {
  refuseUnknownKeys(options, OPTIONS, "open()", "invalid_config");
  const { jobs = "all", concurrency = 1, flows = [], channels = [], lessons = {}, modelApprovals = "accept" } = options;
  const refuse = (message: string): never => {
    throw new HandraiseError("invalid_config", message);
  };
  if (!["all", "caused", "none"].includes(jobs)) refuse('jobs must be "all", "caused" or "none".');
  if (!MODEL_APPROVALS.includes(modelApprovals)) refuse('modelApprovals must be "accept" or "confirm".');
  if (!Number.isInteger(concurrency) || concurrency < 1) refuse("concurrency must be a whole number, 1 or more.");
  if (!Array.isArray(flows) || !Array.isArray(channels)) refuse("flows and channels must be lists.");
  refuseUnknownKeys(lessons, ["requireAcceptance"], "lessons", "invalid_config");
}
