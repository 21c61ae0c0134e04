import type { Command } from "commander";
import { keepingAlive } from "../../base/clock.js";
import { parseDuration } from "../../base/duration.js";
import type { Logger } from "../../base/logger.js";
import { loadFlows } from "../../formats/load.js";
import { partsOf } from "../../hub/parts.js";
import type { Hub } from "../../hub/types.js";
import { containStrayErrors } from "../../runs/stray-errors.js";
import { wholeNumber } from "../arguments.js";
import type { CliContext } from "../context.js";
import { firstStopSignal, jsonLogger } from "../service.js";
import { exportTraces } from "../telemetry.js";

interface Flags {
  concurrency: number;
  drainTimeout: string;
  allowCode?: boolean;
}

export default function define(command: Command, cli: CliContext): void {
  command
    .description("continue runs, fire timers and deliver messages, until stopped")
    .argument("[dir]", "a folder of flows, or one flow file; runs of other flows are left to other workers", ".")
    .option(
      "--concurrency <n>",
      "how many jobs it takes at once for each flow, channel and kind of timer",
      wholeNumber,
      100,
    )
    .option("--drain-timeout <duration>", "how long work in hand may take to finish after SIGTERM", "25s")
    .option("--allow-code", "permit inline scripts and model-written code")
    .action(async (dir: string, { concurrency, drainTimeout, allowCode }: Flags) => {
      cli.refuseTenant("a worker does the work of all tenants");
      const timeout = parseDuration(drainTimeout, "--drain-timeout");
      const stopped = firstStopSignal();
      const logger = await jsonLogger();
      containStrayErrors(logger);
      await exportTraces(cli, logger);
      const { limits } = await cli.settings();
      const onWarning = ({ message, ...where }: { message: string }): void => logger.warn(where, message);
      const flows = await cli.readingUserFile(loadFlows(dir, { allowCode, limits, onWarning }));
      const hub = await cli.open({ jobs: "all", restoreFlows: false, flows, concurrency, allowCode, logger });
      const { foundation, channels } = partsOf(hub);
      logRuns(hub, logger);
      await channels.start();
      const about = { store: foundation.store.location, flows: flows.map(({ name }) => name), concurrency };
      logger.info(about, "worker started");
      if (flows.length === 0)
        logger.warn({}, `${dir} has no flows, so this worker only fires timers and delivers messages.`);

      const signal = await keepingAlive(stopped);
      logger.info({ signal }, "worker draining");
      await hub.close({ timeout });
      logger.info({}, "worker stopped");
      cli.out.print({ ...about, signal }, () => "");
    });
}

/** Ids and errors only: outputs and questions may hold what does not belong in a log. */
function logRuns(hub: Hub, logger: Logger): void {
  for (const type of ["run.waiting", "run.completed", "run.cancelled"] as const) {
    hub.on(type, ({ runId, flow }) => logger.info({ runId, flow }, type));
  }
  hub.on("step.retrying", (event) => logger.warn({ ...event }, "step.retrying"));
  hub.on("run.failed", (event) => logger.error(event, "run.failed"));
}
