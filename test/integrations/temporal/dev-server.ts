import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { Connection } from "@temporalio/client";
import { vi } from "vitest";
import { freePort } from "../../support/ports.js";

export const ADVICE = "It needs Temporal's development server. Run .ci/install/temporal.sh.";

export const program = [resolve(".cache/temporal/bin"), ...(process.env.PATH ?? "").split(delimiter)]
  .map((folder) => join(folder, "temporal"))
  .find(existsSync);

/** A throwaway server on loopback, in memory. It stops when this process ends, however that happens. */
export async function startTemporal() {
  if (!program) throw new Error(ADVICE);
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const flags = ["--headless", "--ip", "127.0.0.1", "--port", String(port)];
  const unthrottled = ["--dynamic-config-value", "history.transferProcessorMaxPollRPS=5000"];
  const watchdog = '"$@" & read _; kill -9 $!';
  const child = spawn("sh", ["-c", watchdog, "sh", program, "server", "start-dev", ...flags, ...unthrottled], {
    stdio: ["pipe", "ignore", "ignore"],
  });
  const patience = { timeout: 90_000, interval: 200 };
  const connection = await vi.waitFor(() => Connection.connect({ address, connectTimeout: 1000 }), patience);
  await vi.waitFor(() => connection.workflowService.describeNamespace({ namespace: "default" }), patience);
  const stop = async () => {
    await connection.close();
    child.stdin.end();
    await once(child, "exit");
  };
  return { address, connection, stop };
}
