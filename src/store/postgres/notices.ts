import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import pg from "pg";
import type { Connections } from "./connections.js";

/** A busy process sends one notice in this time, for all its commits. A quiet one sends each at once. */
const SEND_EVERY_MS = 100;

/** What a commit tells every process. */
export interface Notice {
  hasEvents: boolean;
  /** When the first of its jobs falls due. */
  dueAt: number | null;
}

/**
 * Tells other processes of commits, and listens for theirs. A notice is sent after its commit, because PostgreSQL lets
 * only one notifying transaction commit at a time. It may be lost, so the store also polls every second.
 */
export class Notices {
  private readonly self = randomUUID();
  private client: pg.Client | undefined;
  private unsent: Notice | undefined;
  private sending: Promise<unknown> | undefined;
  private rest: NodeJS.Timeout | undefined;

  constructor(
    private readonly connections: Connections,
    private readonly onNotice: (notice: Notice) => void,
  ) {}

  send({ hasEvents, dueAt }: Notice): void {
    if (!hasEvents && dueAt === null) return;
    const times = [dueAt, this.unsent?.dueAt ?? null].filter((time) => time !== null);
    this.unsent = {
      hasEvents: hasEvents || this.unsent?.hasEvents === true,
      dueAt: times.length > 0 ? Math.min(...times) : null,
    };
    if (!this.rest) this.sendNow();
  }

  /** Sends what is left, and stops listening. */
  async close(): Promise<void> {
    this.stopListening();
    this.sendNow();
    clearTimeout(this.rest);
    await this.sending;
  }

  /** Connects, unless it is connected or connecting. */
  keepListening(): void {
    if (this.client) return;
    const client = new pg.Client(this.connections.clientSettings());
    const drop = (): void => {
      if (this.client === client) this.stopListening();
    };
    this.client = client;
    client.on("error", drop);
    client.on("notification", ({ payload = "" }) => {
      const [sender, events, due] = payload.split(" ");
      if (sender !== this.self) this.onNotice({ hasEvents: events === "1", dueAt: Number(due) || null });
    });
    client
      .connect()
      .then(() => client.query(`LISTEN "${this.connections.address.schema}"`))
      .then(() => {
        (client.connection.stream as Socket).unref();
        this.onNotice({ hasEvents: true, dueAt: 0 });
      }, drop);
  }

  private sendNow(): void {
    clearTimeout(this.rest);
    this.rest = undefined;
    if (!this.unsent) return;
    const text = `${this.self} ${this.unsent.hasEvents ? 1 : 0} ${this.unsent.dueAt ?? ""}`;
    this.unsent = undefined;
    this.rest = setTimeout(() => this.sendNow(), SEND_EVERY_MS).unref();
    const { connections } = this;
    this.sending = connections.query("SELECT pg_notify(?, ?)", [connections.address.schema, text], 0).catch(() => {});
  }

  private stopListening(): void {
    void this.client?.end();
    this.client = undefined;
  }
}
