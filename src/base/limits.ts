import { HandraiseError } from "./errors.js";
import { refuseUnknownKeys } from "./options.js";

/** Sizes are in bytes. */
export interface Limits {
  /** A question's content, a step's output, or one value of a run's state. */
  content: number;
  reply: number;
  attachment: number;
  /** Measured with YAML aliases expanded. */
  flowFile: number;
  /** Levels of objects and lists. */
  nesting: number;
}

const KB = 1024;
const MB = 1024 * KB;

export const DEFAULT_LIMITS: Readonly<Limits> = {
  content: 4 * MB,
  reply: 256 * KB,
  attachment: 25 * MB,
  flowFile: 2 * MB,
  nesting: 100,
};

export function resolveLimits(given: Partial<Limits> = {}): Limits {
  refuseUnknownKeys(given, Object.keys(DEFAULT_LIMITS), "limits", "invalid_config");
  const set = Object.entries(given).filter(([, value]) => value !== undefined);
  for (const [name, value] of set) {
    if (!Number.isInteger(value) || value < 1) {
      throw new HandraiseError("invalid_config", `limits.${name} must be a whole number above zero.`);
    }
  }
  return { ...DEFAULT_LIMITS, ...Object.fromEntries(set) };
}

export function formatBytes(bytes: number): string {
  if (bytes < KB) return `${bytes} bytes`;
  return bytes < MB ? `${Number((bytes / KB).toFixed(1))} KB` : `${Number((bytes / MB).toFixed(1))} MB`;
}

export function tooLarge(what: string, limit: keyof Limits, limits: Limits): HandraiseError {
  const size = limit === "nesting" ? `${limits.nesting} levels` : formatBytes(limits[limit]);
  return new HandraiseError(
    "too_large",
    `${what} is over the ${limit} limit of ${size}. Make it smaller, or raise limits.${limit}.`,
    { details: { limit } },
  );
}

export function checkTextSize(text: string, what: string, limit: keyof Limits, limits: Limits): void {
  const most = limits[limit];
  // A UTF-16 unit takes 1 to 3 bytes in UTF-8, so most texts need no counting.
  if (text.length * 3 > most && (text.length > most || Buffer.byteLength(text) > most)) {
    throw tooLarge(what, limit, limits);
  }
}
