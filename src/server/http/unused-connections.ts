import type { Server } from "node:http";
import type { Socket } from "node:net";

/**
 * Gives a function that closes every connection with no request in progress. Node's own leaves out those that have
 * never sent one, which browsers and `fetch` open ahead of need.
 */
export function unusedConnectionCloser(http: Server): () => void {
  const open = new Set<Socket>();
  http.on("connection", (socket) => open.add(socket.once("close", () => open.delete(socket))));
  return () => {
    http.closeIdleConnections();
    for (const socket of open) if (socket.bytesRead === 0) socket.destroy();
  };
}
