import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { Transport } from "@modelcontextprotocol/server";
import { endsWithin } from "../../base/clock.js";
import type { UpstreamOptions } from "./options.js";

export const LARGEST_MESSAGE_BYTES = 256 * 1024 * 1024;

export function transportTo({ url, headers, command = "", args = [], env, cwd }: UpstreamOptions): Transport {
  if (url !== undefined) return new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
  return new StdioClientTransport({ command, args: [...args], env, cwd, maxBufferSize: LARGEST_MESSAGE_BYTES });
}

export async function closeTransport(transport: Transport): Promise<void> {
  if (transport instanceof StreamableHTTPClientTransport) {
    const ended = transport.terminateSession().catch(() => {});
    await endsWithin(ended, 1000);
  }
  await transport.close();
}
