import { userInfo } from "node:os";
import type { Duration } from "../base/duration.js";
import { HandraiseError } from "../base/errors.js";
import { loadSettings, type Settings } from "../config/load-settings.js";
import { DEFAULT_STORE, open } from "../hub/open.js";
import type { Hub, HubApi, HubOptions } from "../hub/types.js";
import { missingStore } from "../store/open-store.js";
import { EXIT, exitCodeOfError } from "./exit-codes.js";
import type { Output } from "./output.js";
import { connectToServer, type Remote, storeOnlyError } from "./remote.js";
import { serverOf } from "./server-of.js";

/** One invocation of a command: its common flags, settings, hub and exit code. */
export class CliContext {
  flags: { store?: string; config?: string; server?: string; tenant?: string; [ofTheCommand: string]: unknown } = {};
  /** With --server, once connected: the client, and whom its token speaks for. */
  remote: Remote | undefined;
  exitCode: number = EXIT.done;
  /** How long `close` waits for the jobs that the command caused. */
  closeTimeout: Duration = "30s";
  private loaded: Promise<Settings> | undefined;
  private readonly cleanUps: Array<() => unknown> = [];
  private isBadFile = false;

  constructor(readonly out: Output) {}

  get server(): string | undefined {
    return serverOf(this.flags);
  }

  settings(): Promise<Settings> {
    this.loaded ??= this.readingUserFile(loadSettings({ file: this.flags.config }));
    return this.loaded;
  }

  async storeLocation(): Promise<string> {
    if (this.flags.server !== undefined) throw storeOnlyError();
    return this.flags.store ?? (process.env.HANDRAISE_STORE || (await this.settings()).store || DEFAULT_STORE);
  }

  /** The hub of `--tenant`, which is closed when the command ends. By default it runs only the jobs that this command queues. */
  async open(options: HubOptions = {}): Promise<Hub> {
    const store = await this.storeLocation();
    const { upstreams: _, oidc: _oidc, ...settings } = await this.settings();
    const hub = await open({ ...settings, store, jobs: "caused", ...options });
    this.onClose(() => hub.close({ timeout: this.closeTimeout }));
    return this.flags.tenant === undefined ? hub : hub.tenant(this.flags.tenant);
  }

  /** For a command that only reads: it runs no jobs, and creates no store. */
  async openToRead(): Promise<Hub> {
    const store = await this.storeLocation();
    const missing = await missingStore(store);
    if (missing) this.out.say(`There is no store at ${missing} yet.`);
    return this.open({ jobs: "none", store: missing ? ":memory:" : store });
  }

  /** For a command that works on questions and runs, and so can do that through a server too. */
  async connect(options: HubOptions | "to read" = {}): Promise<HubApi> {
    const { server } = this;
    if (server === undefined) return options === "to read" ? this.openToRead() : this.open(options);
    this.remote ??= await connectToServer(server, this.flags);
    return this.remote.client;
  }

  /** For a command that cannot keep to one tenant, and says so instead of ignoring the flag. */
  refuseTenant(why: string): void {
    if (this.flags.tenant !== undefined) throw new HandraiseError("invalid_input", `Leave --tenant out: ${why}.`);
  }

  /** For work that reads a file that the user named: any failure of it exits with the code for bad usage. */
  async readingUserFile<T>(work: Promise<T>): Promise<T> {
    try {
      return await work;
    } catch (error) {
      this.isBadFile = true;
      throw error;
    }
  }

  /** Runs when the command ends, last first. */
  onClose(cleanUp: () => unknown): void {
    this.cleanUps.unshift(cleanUp);
  }

  fail(error: unknown): void {
    this.out.error(error);
    this.exitCode = this.isBadFile ? EXIT.usage : exitCodeOfError(error);
  }

  async close(): Promise<void> {
    for (const cleanUp of this.cleanUps.splice(0)) await cleanUp();
  }
}

/** Who acts, where `--as` is not given. */
export function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return process.env.USER || `user-${process.getuid?.() ?? "unknown"}`;
  }
}
