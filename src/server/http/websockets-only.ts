import { IncomingMessage } from "node:http";

const ASKS_TO_UPGRADE = Symbol("asks to upgrade");

/**
 * Node hands every request with an `Upgrade` header to the `upgrade` listener. Java's client and `curl --http2` send
 * `Upgrade: h2c` with ordinary requests, and expect them to be served all the same.
 */
export class WebSocketsOnly extends IncomingMessage {
  declare [ASKS_TO_UPGRADE]: boolean;

  get upgrade(): boolean {
    return this[ASKS_TO_UPGRADE] && this.headers.upgrade?.toLowerCase() === "websocket";
  }

  set upgrade(isAsked: boolean) {
    this[ASKS_TO_UPGRADE] = isAsked;
  }
}
