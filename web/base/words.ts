export { capitalised, labelOf } from "../../src/base/label.js";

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
  if (ms < 59_500) return `${Number((ms / 1000).toFixed(ms < 1000 ? 1 : 0))} s`;
  const [minutes, hours] = [Math.round(ms / 60_000), Math.round(ms / 3_600_000)];
  if (minutes < 60) return `${minutes} min`;
  if (hours < 48) return `${Math.floor(minutes / 60)} h${minutes % 60 ? ` ${minutes % 60} min` : ""}`;
  return `${counted(Math.floor(hours / 24), "day")}${hours % 24 ? ` ${hours % 24} h` : ""}`;
}

export function relativeTime(at: string, now: number): string {
  const ms = Date.parse(at) - now;
  if (Math.abs(ms) < 60_000) return ms > 5000 ? "in under a minute" : "just now";
  // What is left until a deadline is given in full. An age is not acted on, and is given in whole units.
  return ms > 0 ? `in ${spanOf(ms)}` : `${spanOf(-ms).split(" ", 2).join(" ")} ago`;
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

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });

/** A day such as `2030-01-31`, in the reader's own way of writing it. */
export function dayOf(day: string): string {
  return DAY.format(new Date(day));
}

/** The server words its sentences for programs too, with ids and ISO times. This puts names and local times in their place. */
export function inPlainWords(sentence: string, roster: ReadonlyArray<{ id: string; name: string | null }>): string {
  const isReal = (time: string): boolean => !Number.isNaN(Date.parse(time));
  return (
    sentence
      .replace(
        /\b(question|run|lesson) [qrl][a-z0-9]{19}\b/gi,
        (_, noun: string) => `${/^[A-Z]/.test(noun) ? "This" : "this"} ${noun.toLowerCase()}`,
      )
      .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (at) => (isReal(at) ? momentOf(at) : at))
      .replace(/(\d{4}-\d\d-\d\d) (\d\d:\d\d) UTC/g, (all, day, time) =>
        isReal(`${day}T${time}Z`) ? momentOf(`${day}T${time}Z`) : all,
      )
      .replace(/(?<=until )\d{4}-\d\d-\d\d\b/g, (day) => (isReal(day) ? dayOf(day) : day))
      // After an article or inside quotes, a word such as "admin" is not somebody's id.
      .replace(
        /(?<=^|[ (])(?<!\b(?:an?|the|group|skill|role) )[^\s,;:()"]*[^\s,;:()."]/gi,
        (word) => roster.find(({ id }) => id === word)?.name ?? word,
      )
  );
}
