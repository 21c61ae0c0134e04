import { context, trace } from "@opentelemetry/api";
import { node, tracing } from "@opentelemetry/sdk-node";
import { onTestFinished } from "vitest";

/** Traces this process into memory, until the test ends. */
export function startSdk() {
  const exporter = new tracing.InMemorySpanExporter();
  new node.NodeTracerProvider({ spanProcessors: [new tracing.SimpleSpanProcessor(exporter)] }).register();
  onTestFinished(() => {
    trace.disable();
    context.disable();
  });
  const all = () => exporter.getFinishedSpans();
  const named = (name: string) => all().filter((span) => span.name === name);
  const parentOf = ({ parentSpanContext }) =>
    all().find((span) => span.spanContext().spanId === parentSpanContext?.spanId);
  const text = () =>
    JSON.stringify(all().map(({ name, attributes, status, events }) => [name, attributes, status, events]));
  return { all, named, parentOf, text };
}
