import { resolve } from "node:path";
import { isFile } from "../documents/is-file.js";
import type { Settings, SettingsEnv } from "./read-settings.js";

export type { Settings };

const USUAL_NAMES = ["handraise.yaml", "handraise.yml"];

export function usualSettingsFile(): string | undefined {
  return USUAL_NAMES.find(isFile);
}

/** The settings in `file`, or else in the working folder's `handraise.yaml`. Without either there are none. */
export async function loadSettings({
  file,
  env = process.env,
}: {
  file?: string;
  env?: SettingsEnv;
} = {}): Promise<Settings> {
  const found = file ?? usualSettingsFile();
  if (found === undefined) return {};
  // Every command comes through here, and most have no settings to parse.
  const { readSettings } = await import("./read-settings.js");
  return readSettings(resolve(found), env);
}
