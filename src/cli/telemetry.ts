import { endsWithin } from "../base/clock.js";
import { messageOf } from "../base/errors.js";
import type { Logger } from "../base/logger.js";
import { isTracing } from "../base/tracing.js";
import type { CliContext } from "./context.js";

const FLUSH_WITHIN_MS = 4000;
const INSTALL = "Install it beside Handraise: npm install @opentelemetry/sdk-node (on Node 20, @0.223).";

/** Exports spans as the `OTEL_` variables say. Call it before opening the hub, so that it ends after the hub has. */
export async function exportTraces(cli: CliContext, log: Logger): Promise<void> {
  const { env } = process;
  const target = env.OTEL_TRACES_EXPORTER || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT;
  // An SDK that was preloaded, as with --import, is the operator's own.
  if (!target || target === "none" || env.OTEL_SDK_DISABLED?.toLowerCase() === "true" || isTracing()) return;
  const library = await import("@opentelemetry/sdk-node").catch((error: unknown) => {
    log.warn({}, `No traces are exported, because the OpenTelemetry SDK did not load. ${INSTALL} ${messageOf(error)}`);
  });
  if (!library) return;
  const { NodeSDK, resources } = library;
  const sdk = new NodeSDK({
    resource: resources.defaultResource().merge(resources.resourceFromAttributes({ "service.name": "handraise" })),
    // The default detectors send the command line, which may hold the store's password.
    ...(!env.OTEL_NODE_RESOURCE_DETECTORS && { resourceDetectors: [resources.envDetector, resources.hostDetector] }),
    metricReaders: [],
    logRecordProcessors: [],
  });
  sdk.start();
  cli.onClose(() => {
    const warn = (error: unknown): void => log.warn({}, `The last spans were not exported: ${messageOf(error)}`);
    return endsWithin(sdk.shutdown().catch(warn), FLUSH_WITHIN_MS);
  });
}
