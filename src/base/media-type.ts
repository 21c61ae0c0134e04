import { lookup } from "mime-types";

/** The registry lacks these, or takes them for something else: `.ts` for video. */
const SOURCE_CODE = /\.(?:py|tsx?|rs|go|toml|lock)$/i;

export function mediaTypeOf(name: string): string {
  return SOURCE_CODE.test(name) ? "text/plain" : lookup(name) || "application/octet-stream";
}
