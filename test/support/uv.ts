import { delimiter, resolve } from "node:path";
import { onTestFinished, type TestContext, vi } from "vitest";
import { isInstalled } from "../../src/tools/programs.js";
import { tempFolder } from "./hubs.js";
import { skipWithout } from "./outside.js";

/** Sets variables for this test and the processes that it starts. */
export function setEnv(variables: Record<string, string>) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** Puts uv on the PATH, offline and with a cache of its own. */
export function needsUv(context: TestContext) {
  const PATH = `${process.env.PATH}${delimiter}${resolve(".cache/uv/bin")}`;
  setEnv({ PATH, UV_OFFLINE: "1", UV_CACHE_DIR: tempFolder() });
  const advice = "This test needs uv. Run .ci/install/uv.sh.";
  context.skip(skipWithout(isInstalled("uv")), advice);
  if (!isInstalled("uv")) throw new Error(advice);
}
