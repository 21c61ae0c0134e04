import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";

export const WORKER = fileURLToPath(new URL("worker.mjs", import.meta.url));

/** `code` is an error's, or "died" when the process ended before it replied. */
export interface Reply {
  value?: unknown;
  code?: string;
  message?: string;
}

/** A worker process. */
export class Worker {
  readonly ready: Promise<unknown>;
  readonly ended: Promise<unknown>;
  isReady = false;
  hasEnded = false;
  isFrozen = false;
  private readonly child: ChildProcess;
  private readonly waiting = new Map<number, (reply: Reply) => void>();
  private sent = 0;

  constructor(
    readonly name: string,
    { program, store, ledger, ownHost }: { program: string; store: string; ledger: string; ownHost: boolean },
  ) {
    // Workers talk only to the test's database, and loading certificates would take much of their short lives.
    const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
    this.child = fork(program, [store, ledger, name, ownHost ? name : ""], { execArgv: [], env });
    this.child.on("error", () => {});
    this.ended = new Promise((resolve) => this.child.on("close", resolve)).then(() => {
      Object.assign(this, { isReady: false, hasEnded: true });
      for (const reply of this.waiting.values()) reply({ code: "died" });
    });
    const greeted = once(this.child, "message").then(() => {
      this.isReady = true;
    });
    this.ready = Promise.race([greeted, this.ended]);
    this.child.on("message", ({ id, ...reply }: Reply & { id: number }) => {
      this.waiting.get(id)?.(reply);
      this.waiting.delete(id);
    });
  }

  /** True if something other than SIGKILL ended it. */
  get hasCrashed() {
    return this.hasEnded && this.child.signalCode !== "SIGKILL";
  }

  get ending() {
    return this.child.signalCode ?? `exit code ${this.child.exitCode}`;
  }

  call(name: string, ...args: unknown[]) {
    return new Promise<Reply>((resolve) => {
      if (this.hasEnded) return resolve({ code: "died" });
      this.waiting.set(++this.sent, resolve);
      this.child.send({ id: this.sent, name, args });
    });
  }

  signal(signal: NodeJS.Signals) {
    this.child.kill(signal);
  }

  async kill() {
    this.signal("SIGKILL");
    await this.ended;
  }
}
