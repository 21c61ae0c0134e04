import { HandraiseError } from "../../base/errors.js";
import { USUAL_LEVEL } from "../profile.js";
import type { Leave } from "../types.js";

const MONTHS = "january february march april may june july august september october november december".split(" ");
const YES = /^(true|yes|y|1|x|active|ja|oui|s[ií]|wahr|vrai|verdadero)$/i;
const NO = /^(false|no|n|0|inactive|nein|non|falsch|faux|falso)$/i;

export function readList(cell: string): string[] {
  return split(cell, /[,;|\n]/);
}

/** `billing:0.9; legal=0,5, tax 80%, refunds`. A comma between two digits is a decimal comma. */
export function readSkills(cell: string): Record<string, number> {
  const skills = split(cell, /[;|\n]|(?<!\d),|,(?!\d)|(?<=[:=] ?[\d.,]{1,20}%?) (?=\p{L})/u).map((entry) => {
    const [, skill = entry, level] =
      /^([^:=]*)[:=](.*)$/.exec(entry) ?? /^(.+) \(?(0?[.,]\d+|1[.,]0+|\d+ ?%)\)?$/.exec(entry) ?? [];
    return [skill.trim(), level === undefined ? USUAL_LEVEL : readLevel(level.trim())];
  });
  return Object.fromEntries(skills);
}

/** `0.9`, `0,9` or `90%`; a tick or a "yes" declares the skill at the usual level. */
export function readLevel(cell: string): number {
  if (!/\d/.test(cell) && (YES.test(cell) || NO.test(cell))) return YES.test(cell) ? USUAL_LEVEL : 0;
  const level = cell.endsWith("%") ? Number((readNumber(cell.slice(0, -1).trim()) / 100).toFixed(6)) : readNumber(cell);
  return level <= 1 ? level : refuse(`"${cell}" is not a level. Write it from 0 to 1, or as a percentage such as 80%.`);
}

export function readNumber(cell: string): number {
  if (/^[1-9]\d{0,2}[.,]\d{3}$/.test(cell) && !/^1[.,]000$/.test(cell)) {
    refuse(`"${cell}" could have a decimal mark or a thousands mark. Write it without one.`);
  }
  if (!/^\+?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?$/i.test(cell)) refuse(`"${cell}" is not a number from 0 up.`);
  return Number(cell.replace(",", "."));
}

export function readYesOrNo(cell: string): boolean {
  return YES.test(cell) || (NO.test(cell) ? false : refuse(`"${cell}" is neither yes nor no.`));
}

/** `2030-08-01..2030-08-14; 2030-12-24` */
export function readLeave(cell: string): Leave[] {
  return split(cell, /[;|\n]|(?<=\d{4}|-\d\d),/).map((span) => {
    const [from = "", until = from, extra] = span.split(/\.\.| to | - |[–—]/).map((end) => end.trim());
    if (extra !== undefined) refuse(`"${span}" is not a span of days. Write it as 2030-08-01..2030-08-14.`);
    return { from: readDate(from), until: readDate(until) };
  });
}

/** Gives `YYYY-MM-DD`. A date whose day and month could be either way round is refused. */
export function readDate(cell: string): string {
  const date = cell.replace(/[ T]0?0:00(:00(\.0+)?)?Z?$/, "");
  const iso = (year: unknown, month: unknown, day: unknown): string =>
    `${year}-${String(month).padStart(2, "0")}-${String(day).padStart(2, "0")}`;
  const yearFirst = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/.exec(date);
  if (yearFirst) return iso(yearFirst[1], yearFirst[2], yearFirst[3]);
  const yearLast = /^(\d\d?)([-/.])(\d\d?)\2(\d{4})$/.exec(date);
  if (yearLast) {
    const [first, second] = [Number(yearLast[1]), Number(yearLast[3])];
    if (yearLast[2] === "." || first > 12 || first === second) return iso(yearLast[4], second, first);
    if (second > 12) return iso(yearLast[4], first, second);
    refuse(`"${cell}" could have the day or the month first. Write it as YYYY-MM-DD.`);
  }
  const named = /^(?:(\d\d?)[ -]([a-z]{3,9})|([a-z]{3,9}) (\d\d?)),?[ -](\d{4})$/.exec(date.toLowerCase());
  const month = named ? MONTHS.findIndex((name) => name.startsWith(named[2] ?? named[3] ?? "")) : -1;
  if (named && month >= 0) return iso(named[5], month + 1, named[1] ?? named[4]);
  return refuse(`"${cell}" is not a date. Write it as YYYY-MM-DD.`);
}

function split(cell: string, separator: RegExp): string[] {
  return cell
    .split(separator)
    .map((part) => part.trim())
    .filter(Boolean);
}

function refuse(message: string): never {
  throw new HandraiseError("invalid_input", message);
}
