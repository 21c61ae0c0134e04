import { isRecord } from "./options.js";

/** A test of a setting, and how to finish the sentence "It must be ...". */
export type Check = readonly [expected: string, test: (value: unknown) => boolean];

export const TEXT: Check = ["text", (value) => typeof value === "string"];
export const TEXT_LIST: Check = ["a list of text", (value) => Array.isArray(value) && value.every(TEXT[1])];
export const TEXT_TABLE: Check = [
  "a mapping of names to text",
  (value) => isRecord(value) && Object.values(value).every(TEXT[1]),
];
export const SECONDS: Check = [
  "a number of seconds, up to a day",
  (value) => typeof value === "number" && value >= 0 && value <= 86_400,
];
export const TIMEOUT_SECONDS: Check = [`${SECONDS[0]} and above 0`, (value) => SECONDS[1](value) && value !== 0];
