import { printable } from "../../src/base/printable.js";

const INITIALISMS = /\b(api|iban|id|ip|ok|sku|sql|url|vat)\b/g;

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** `needs_revision` and `needsRevision` as "Needs revision". What is not such a name is left as it is. */
export function labelOf(name: string): string {
  if (!/^[a-z][a-zA-Z0-9_ ]*$/.test(name)) return printable(name);
  const words = name.replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (letter) => ` ${letter.toLowerCase()}`);
  return capitalised(words.replaceAll("_", " ").replace(INITIALISMS, (letters) => letters.toUpperCase()));
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** The server stops counting questions here. */
const MOST_COUNTED = 10_000;

export function tallyOf(count: number): string {
  return `${count.toLocaleString("en")}${count >= MOST_COUNTED ? "+" : ""}`;
}

export function listed(items: readonly string[]): string {
  return new Intl.ListFormat("en-GB").format(items);
}

export function percent(share: number | null): string {
  if (share === null) return "–";
  return `${Number((share * 100).toFixed(share < 0.1 ? 1 : 0))}%`;
}

export function spanOf(ms: number | null | undefined): string {
  if (ms == null) return "–";
  const minutes = ms / 60_000;
  if (minutes < 1) return `${Number((ms / 1000).toFixed(ms < 1000 ? 1 : 0))} s`;
  if (minutes < 59.5) return `${Math.round(minutes)} min`;
  return minutes < 47.5 * 60 ? `${Math.round(minutes / 60)} h` : counted(Math.round(minutes / 1440), "day");
}

export function relativeTime(at: string, now: number): string {
  const ms = Date.parse(at) - now;
  if (Math.abs(ms) < 60_000) return ms > 5000 ? "in under a minute" : "just now";
  return ms > 0 ? `in ${spanOf(ms)}` : `${spanOf(-ms)} ago`;
}

const MOMENT = new Intl.DateTimeFormat(undefined, {
  day: "numeric",
  month: "short",
  hour: "numeric",
  minute: "2-digit",
});

export function momentOf(at: string): string {
  return MOMENT.format(new Date(at));
}
