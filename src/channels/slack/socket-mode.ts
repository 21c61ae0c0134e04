import type { WebAPICallError } from "@slack/web-api";
import { deferred } from "../../base/deferred.js";
import { messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/logger.js";
import type { Connector } from "../shared/stay-connected.js";
import type { Payload } from "./payload.js";
import { clientOptions, explain, silentLogger } from "./slack-api.js";

interface Envelope {
  body: Payload;
  ack(response?: object): Promise<void>;
}

export function socketConnector(
  { appToken, apiUrl }: { appToken: string; apiUrl?: string },
  log: Logger,
  receive: (payload: Payload) => Promise<object | undefined>,
): Connector {
  return async (connected, stopping) => {
    const { SocketModeClient } = await import("@slack/socket-mode");
    if (stopping.aborted) return;
    const client = new SocketModeClient({
      appToken,
      logger: silentLogger,
      clientOptions: clientOptions(apiUrl),
      // The SDK's own reconnection ends in an unhandled rejection when the network is down, which ends the process.
      autoReconnectEnabled: false,
    });
    const over = deferred();
    const end = (): void => over.resolve();
    stopping.addEventListener("abort", end);
    client.on("disconnected", end);
    client.on("slack_event", ({ body, ack }: Envelope) => {
      receive(body)
        .then(ack)
        .catch((error: unknown) => log.warn({}, `An event from Slack was not acknowledged: ${messageOf(error)}`));
    });
    try {
      await Promise.race([client.start(), over.promise]);
      connected();
      await over.promise;
    } catch (error) {
      throw error instanceof Error ? explain(error as WebAPICallError) : new Error("Slack closed the socket.");
    } finally {
      stopping.removeEventListener("abort", end);
      void client.disconnect();
    }
  };
}
