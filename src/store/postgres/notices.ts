import type { Socket } from "node:net";
import pg from "pg";
import type { Address } from "./address.js";
import { clientSettings } from "./connections.js";

/** What a commit tells every process. */
export interface Notice {
  hasEvents: boolean;
  /** When the first of its jobs falls due. */
  dueAt: number | null;
}

export function encodeNotice({ hasEvents, dueAt }: Notice, sender: string): string | null {
  return hasEvents || dueAt !== null ? `${sender} ${hasEvents ? 1 : 0} ${dueAt ?? ""}` : null;
}

/** Listens for the commits of other processes. A notice may be lost, so the store also polls every second. */
export class NoticeListener {
  private client: pg.Client | undefined;

  constructor(
    private readonly address: Address,
    private readonly self: string,
    private readonly onNotice: (notice: Notice) => void,
  ) {}

  /** Connects, unless it is connected or connecting. */
  keepListening(): void {
    if (this.client) return;
    const client = new pg.Client(clientSettings(this.address));
    const drop = (): void => {
      if (this.client === client) this.close();
    };
    this.client = client;
    client.on("error", drop);
    client.on("notification", ({ payload = "" }) => {
      const [sender, events, due] = payload.split(" ");
      if (sender !== this.self) this.onNotice({ hasEvents: events === "1", dueAt: Number(due) || null });
    });
    client
      .connect()
      .then(() => client.query(`LISTEN "${this.address.schema}"`))
      .then(() => {
        (client.connection.stream as Socket).unref();
        this.onNotice({ hasEvents: true, dueAt: 0 });
      }, drop);
  }

  close(): void {
    void this.client?.end();
    this.client = undefined;
  }
}
