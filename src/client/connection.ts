import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { realClock } from "../base/clock.js";
import { type ErrorCode, HandraiseError, isHandraiseError, messageOf } from "../base/errors.js";
import { refuseUnknownKeys } from "../base/options.js";
import { parseJsonObject } from "../base/parse-json.js";
import { activeParent } from "../base/tracing.js";
import { encodeRecord, toPlainJson } from "../base/values.js";
import { type WaitOptions, waitWithin } from "../base/waiting.js";

export interface ConnectOptions {
  /** Default: `HANDRAISE_TOKEN`. */
  token?: string;
  /** Sent with every request, as for a server behind your own login. */
  headers?: Record<string, string>;
  fetch?: (url: URL, init: RequestInit) => Promise<Response>;
}

export interface Sending {
  query?: object;
  body?: object;
  signal?: AbortSignal;
}

/** Under the idle limit of most proxies. */
const POLL_SECONDS = 25;
const LONGEST_PAUSE_MS = 5000;
const PASSING_FAULT = /^(store_unavailable|store_locked|closed|rate_limited)$/;

/** Requests to one server. Its problem documents become the errors that a hub would have thrown. */
export class Connection {
  private readonly base: URL;
  private readonly headers: Record<string, string>;
  private readonly fetch: NonNullable<ConnectOptions["fetch"]>;
  private readonly closing = new AbortController();

  constructor(url: string | URL, options: ConnectOptions) {
    refuseUnknownKeys(options, ["token", "headers", "fetch"], "connect()", "invalid_config");
    const base = URL.canParse(String(url)) ? new URL(url) : undefined;
    if (!base || !/^https?:$/.test(base.protocol) || base.username || base.password) {
      throw new HandraiseError("invalid_config", "The server's address must be like https://reviews.example.com.");
    }
    const token = (options.token ?? process.env.HANDRAISE_TOKEN)?.trim();
    // fetch would refuse it too, with an error that repeats the token.
    if (token && /[^\x20-\x7e]/.test(token)) throw new HandraiseError("invalid_config", "The token is not plain text.");
    this.base = new URL(`${base.pathname.replace(/\/+$/, "")}/`, base.origin);
    this.headers = { ...options.headers, ...(token && { authorization: `Bearer ${token}` }) };
    this.fetch = options.fetch ?? ((address, init) => fetch(address, init));
    setMaxListeners(0, this.closing.signal);
  }

  async json<T>(method: string, path: string, sending: Sending = {}): Promise<T> {
    const { bytes } = await this.send(method, path, sending);
    const value = parseJsonObject(bytes.toString());
    if (value !== undefined) return value as T;
    throw new HandraiseError(
      "invalid_config",
      `${this.base.href} does not answer as Handraise does. Check the address.`,
    );
  }

  async send(method: string, path: string, sending: Sending = {}): Promise<{ headers: Headers; bytes: Buffer }> {
    if (this.closing.signal.aborted) throw new HandraiseError("closed", "The client is closed. Connect again.");
    const url = new URL(path, this.base);
    for (const [name, value] of Object.entries(sending.query ?? {})) {
      if (value != null) url.searchParams.set(name, String(value));
    }
    const body = sending.body && toBody(sending.body);
    const headers = { ...activeParent(), ...this.headers, ...(body && { "content-type": "application/json" }) };
    let response: Response;
    let bytes: Buffer;
    try {
      // Following a redirect would turn a POST into a GET, which then seems to have worked.
      response = await this.fetch(url, { method, headers, body, signal: sending.signal, redirect: "manual" });
      bytes = Buffer.from(await response.arrayBuffer());
    } catch (error) {
      const cause = messageOf((error as Error).cause ?? error);
      const message = `Cannot reach the server at ${this.base.href}: ${cause}. Check that it is running.`;
      throw new HandraiseError("store_unavailable", message, { cause: error });
    }
    if (!response.ok) throw this.refusal(response.status, parseJsonObject(bytes.toString()));
    return { headers: response.headers, bytes };
  }

  /** Long-polls until `isDone`, and carries on through a restart of the server. */
  poll<T>(path: string, what: string, isDone: (record: T) => boolean, limits: WaitOptions = {}): Promise<T> {
    return waitWithin(limits, { clock: realClock(), closed: this.closing.signal }, what, async (over) => {
      setMaxListeners(0, over);
      for (let pause = 100; ; ) {
        try {
          const record = await this.json<T>("GET", path, { query: { wait: POLL_SECONDS }, signal: over });
          if (isDone(record)) return record;
          pause = 100;
        } catch (error) {
          if (!isHandraiseError(error) || !PASSING_FAULT.test(error.code)) throw error;
          pause = Math.min(pause * 2, LONGEST_PAUSE_MS);
        }
        await sleep(pause, undefined, { signal: over });
      }
    });
  }

  close(): void {
    this.closing.abort();
  }

  private refusal(status: number, problem: Record<string, unknown> | undefined): HandraiseError {
    const { type: _type, title: _title, status: _status, code, detail, ...details } = problem ?? {};
    if (typeof code === "string" && typeof detail === "string") {
      return new HandraiseError(code as ErrorCode, detail, { details });
    }
    const message = `Something other than Handraise answered at ${this.base.href}, with status ${status}.`;
    if (status >= 500 || status === 429) return new HandraiseError("store_unavailable", `${message} Try again.`);
    return new HandraiseError("invalid_config", `${message} Check the address.`);
  }
}

function toBody(value: object): string {
  // Refuses what a hub would: cycles, functions and instances of classes.
  encodeRecord(value);
  return JSON.stringify(toPlainJson(value));
}
