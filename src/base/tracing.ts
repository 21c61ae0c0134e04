import { createRequire } from "node:module";
import type { Attributes, Context, Span } from "@opentelemetry/api";
import { isHandraiseError } from "./errors.js";
import { toText } from "./values.js";

type Api = typeof import("@opentelemetry/api");

/** Where every copy of the API keeps what an SDK has registered. Looking here spares all others from loading it. */
const REGISTRY = Symbol.for("opentelemetry.js.api.1");
const TRACEPARENT = /^00-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})$/;
const LONGEST_STATE = 512;
const LONGEST_CONTENT = 8192;

/** A span's W3C headers, which is also the form in which it is stored with a run or a question. */
export type TraceParent = { traceparent: string; tracestate?: string };

export interface SpanOptions {
  name: string;
  /** Default: the active span. Null begins a trace: background work may have inherited a stranger's active span. */
  parent?: TraceParent | null;
  startTime?: number;
  /** It is a call to another service. */
  isClient?: boolean;
  attributes: Attributes;
}

let loaded: Api | undefined;

/** Whether this process has an SDK. Without one, nothing is loaded, described or stored. */
export function isTracing(): boolean {
  return (globalThis as { [REGISTRY]?: { trace?: unknown } })[REGISTRY]?.trace !== undefined;
}

function api(): Api {
  loaded ??= createRequire(import.meta.url)("@opentelemetry/api") as Api;
  return loaded;
}

/** A span that is under way. One that is never ended is never exported. */
export class OpenSpan {
  constructor(private readonly span: Span) {}

  get asParent(): TraceParent | undefined {
    return headersOf(this.span);
  }

  set(attributes: Attributes): void {
    this.span.setAttributes(attributes);
  }

  /** For whatever people, models or tools wrote, which is left out unless the operator asks for it. */
  setContent(values: Record<string, unknown>): void {
    if (process.env.HANDRAISE_TRACE_CONTENT !== "true") return;
    for (const [name, value] of Object.entries(values)) {
      try {
        if (value != null) this.span.setAttribute(name, toText(value).slice(0, LONGEST_CONTENT));
      } catch {
        // A tool may return what cannot be written, and has run all the same.
      }
    }
  }

  /** Only the error's code is kept, because its message may repeat content. */
  fail(error: unknown): void {
    this.failAs(isHandraiseError(error) ? error.code : error instanceof Error ? error.name : "_OTHER");
  }

  failAs(type: string): void {
    this.span.setAttribute("error.type", type).setStatus({ code: api().SpanStatusCode.ERROR });
  }

  /** Runs `work` with this as the active span. */
  around<T>(work: () => T): T {
    const { context, trace } = api();
    return context.with(trace.setSpan(context.active(), this.span), work);
  }

  end(time?: number): void {
    if (this.span.isRecording()) this.span.end(time === undefined ? undefined : new Date(time));
  }
}

/** `describe` is called only in a process that traces. */
export function startSpan(describe: () => SpanOptions): OpenSpan | undefined {
  if (!isTracing()) return undefined;
  const { context, trace, SpanKind } = api();
  const { name, parent, startTime, isClient, attributes } = describe();
  const options = {
    kind: isClient ? SpanKind.CLIENT : SpanKind.INTERNAL,
    startTime: startTime === undefined ? undefined : new Date(startTime),
    attributes,
  };
  const within = parent === undefined ? context.active() : contextOf(parent);
  return new OpenSpan(trace.getTracer("handraise").startSpan(name, options, within));
}

/** Runs `work` in a span of its own. */
export function traced<T>(describe: () => SpanOptions, work: (span?: OpenSpan) => Promise<T>): Promise<T> {
  const span = startSpan(describe);
  if (!span) return work();
  return span.around(async () => {
    try {
      return await work(span);
    } catch (error) {
      span.fail(error);
      throw error;
    } finally {
      span.end();
    }
  });
}

/** The active span, to store or to send as headers. */
export function activeParent(): TraceParent | undefined {
  return isTracing() ? headersOf(api().trace.getActiveSpan()) : undefined;
}

/** Runs `work` as part of a stored trace, or with none outside any. */
export function underParent<T>(parent: TraceParent | undefined, work: () => T): T {
  return isTracing() ? api().context.with(contextOf(parent), work) : work();
}

/** Runs `work` in the trace that a request names, unless the host's own instrumentation has joined it already. */
export function underRequest<T>(headers: Headers, work: () => T): T {
  const traceparent = isTracing() ? headers.get("traceparent") : null;
  const traceId = traceparent && TRACEPARENT.exec(traceparent)?.[1];
  if (!traceId || traceId === api().trace.getActiveSpan()?.spanContext().traceId) return work();
  return underParent({ traceparent, tracestate: headers.get("tracestate") ?? undefined }, work);
}

function headersOf(span: Span | undefined): TraceParent | undefined {
  const given = span?.spanContext();
  if (!given || !api().isSpanContextValid(given)) return undefined;
  const traceparent = `00-${given.traceId}-${given.spanId}-${given.traceFlags.toString(16).padStart(2, "0")}`;
  const tracestate = given.traceState?.serialize();
  return tracestate ? { traceparent, tracestate } : { traceparent };
}

/** The host's propagator is not used: what is stored must stay readable when that is changed. */
function contextOf(parent: TraceParent | null | undefined): Context {
  const { ROOT_CONTEXT, trace, createTraceState } = api();
  const [, traceId, spanId, flags] = TRACEPARENT.exec(parent?.traceparent ?? "") ?? [];
  if (!traceId || !spanId || !flags) return ROOT_CONTEXT;
  const state = parent?.tracestate;
  const traceState = state && state.length <= LONGEST_STATE ? createTraceState(state) : undefined;
  const traceFlags = Number.parseInt(flags, 16);
  return trace.setSpanContext(ROOT_CONTEXT, { traceId, spanId, traceFlags, traceState, isRemote: true });
}
