import { isRecord } from "../base/options.js";
import { mapFields, toPlainJson } from "../base/values.js";

// Whoever writes a command also chooses what looks like a key in it. So nothing is masked that a shell would act on, or
// that could be a path or a host: an unmasked password is a smaller harm than an approval of what nobody saw.

export const MASK = "••••••";
/** In `sensitive`, stands for the keys, tokens and passwords that can be recognised anywhere in the content. */
export const SECRETS_PATH = "$secrets";

const MOST_REPEATED = 100;

/** Formats that their issuers mark. */
const ISSUED = new RegExp(
  `(?<![\\w/.-])(?:${[
    "(?:sk|rk)[-_][\\w-]{20,400}",
    "(?:gh[pousr]|github_pat|npm|hf|whsec|hr[a-z]?)_[\\w-]{20,400}",
    "(?:xox[a-z]|xapp|glpat|pypi)-[\\w-]{15,400}",
    "(?:AKIA|ASIA)[A-Z0-9]{16}",
    "AIza[\\w-]{35}",
    "eyJ[\\w-]{8,4000}\\.eyJ[\\w-]{8,8000}\\.[\\w-]{16,2000}",
  ].join("|")})(?![\\w-])`,
  "g",
);
const PASSWORD_NAME = /(password|passwd|passphrase|[_-]pwd|[_-]pass)$/i;
const KEY_NAME =
  /(token|secret|credentials?|authorization|(api|access|secret|private|signing|encryption|auth)[_-]?key)$/i;
const VALUE = "[^\\s\"'`$;&|<>(){}[\\]\\\\,]{4,4000}";
/** `NAME=value`, `"name": "value"`, `--name value` and `Bearer value`. Each match is a name, and looks ahead to the rest. */
const NAMED = new RegExp(
  `(?<![\\w-])([\\w-]{3,80})(?=(["']?[ \\t]{0,4}[=:][ \\t]{0,4}["']?|[ \\t]["']?)(${VALUE})(.?))`,
  "g",
);
/** The password in `scheme://user:password@host` and in `-u user:password`. */
const LOGIN =
  /(?<=:\/\/[\w.%+-]{0,100}:)[\w.%+~!*=-]{3,400}(?=@)|(?<=\s(?:-u|--user)[ =]["']?[\w.@+-]{1,100}:)[\w%+~!*=-]{6,400}(?=[\s"']|$)/g;
const PRIVATE_KEY =
  /(?<=PRIVATE KEY-----)(?:(?:\r?\n|\\n)[ +-]?(?:[A-Za-z0-9+/]{40,}={0,2}|[A-Za-z0-9+/]+={1,2})(?=\r?\n|\\n))+/g;

/** It looks generated, and not like a word, a path or a host. */
function isRandom(value: string): boolean {
  if (!/^\w[\w+/=.~-]{15,}$/.test(value) || /\.\.|\.[a-z]{2,10}(\/|$)|^0x[\da-f]{40}$/i.test(value)) return false;
  // A path has names between its slashes, where base64 has both cases.
  if (value.includes("/") && value.split("/").some((part) => /^[a-z_.-]{3,}$/.test(part))) return false;
  const isMixed = (run: string): boolean => /[a-z]/i.test(run) && /\d|[a-z][A-Z].*[a-z][A-Z]|[A-Z]{12}/.test(run);
  return /^[\da-f-]{32,}$/i.test(value) || (value.match(/[a-z\d]{12,}/gi) ?? []).some(isMixed);
}

/** `token: USDC` and `secret: prod-database` say what is acted on, and stay in sight. */
function isSecretValue(name: string, value: string): boolean {
  const isPassword = PASSWORD_NAME.test(name);
  if (!isPassword && !KEY_NAME.test(name)) return false;
  if (isRandom(value)) return true;
  if (/\/|^[.~-]|\.[a-z]{2,}|^0x/i.test(value)) return false;
  return isPassword || (value.length >= 8 && /\d/.test(value) && /[a-z]/i.test(value));
}

type Span = [start: number, end: number];

function spansIn(text: string, variables: ReadonlySet<string>): Span[] {
  const spanOf = ({ index, 0: found }: RegExpExecArray): Span => [index, index + found.length];
  const spans = [...text.matchAll(ISSUED)]
    .filter(([found]) => /[a-z\d]{12}/i.test(found) || /^xox/.test(found))
    .map(spanOf);
  spans.push(...[...text.matchAll(LOGIN)].map(spanOf));
  for (const { index, 0: body } of text.matchAll(PRIVATE_KEY)) {
    for (const line of body.matchAll(/(?<=\n|\\n)[ +-]?([A-Za-z0-9+/=]+)/g)) {
      const end = index + line.index + line[0].length;
      if (/[A-Z].*[A-Z]|=$/.test(line[0])) spans.push([end - (line[1]?.length ?? 0), end]);
    }
  }
  for (const { index, 1: name = "", 2: joint = "", 3: value = "", 4: after } of text.matchAll(NAMED)) {
    const isScheme = /^(bearer|basic)$/i.test(name);
    if (after === "(" || after === "[" || !isSecretValue(isScheme ? "token" : name, value)) continue;
    const isBare = !/[=:]/.test(joint);
    if (isBare && !isScheme && !name.startsWith("--")) continue;
    // After a space the value is a word of its own to a shell, and a variable may be run or name a file.
    const couldBeActedOn = variables.has(name) || (/[ \t]$/.test(joint) && /^[a-z_-]+$/i.test(value));
    const start = index + name.length + joint.length;
    if (isRandom(value) || !couldBeActedOn) spans.push([start, start + value.length]);
  }
  return spans.sort(([a], [b]) => a - b);
}

/** The names that a shell may look up: as in `$NAME`, and as in `printenv NAME`. */
function variablesIn(value: unknown): string[] {
  if (typeof value === "string") return value.match(/(?<=\$\{?!?)\w+|\b[A-Z][A-Z_\d]+\b(?!["']? ?[=:])/g) ?? [];
  return Array.isArray(value) || isRecord(value) ? Object.values(value).flatMap(variablesIn) : [];
}

/** Whether a field's name, or the flag before an item, makes all of its value a secret. */
function isSecretField(name: string, value: string, variables: ReadonlySet<string>): boolean {
  if (variables.has(name) && !isRandom(value)) return false;
  // A password that has a field of its own may be any phrase.
  if (PASSWORD_NAME.test(name) && !name.startsWith("-")) return !/[\n`;|]|\$\(/.test(value);
  return !/[\s`$;&|<>]/.test(value) && isSecretValue(name, value);
}

/** Replaces each recognised secret where it stands. */
export function replaceSecrets(whole: unknown, replace: (secret: string) => string): unknown {
  const variables = new Set(variablesIn(whole));
  const flagOf = (item: unknown): string => (typeof item === "string" && /^--[\w-]+$/.test(item) ? item : "");
  const visit = (value: unknown, name: string): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => visit(item, flagOf(value[index - 1])));
    if (isRecord(value)) return mapFields(value, visit);
    if (typeof value !== "string" || value === "") return value;
    if (isSecretField(name, value, variables)) return replace(value);
    let [text, done] = ["", 0];
    for (const [start, end] of spansIn(value, variables)) {
      if (start < done) continue;
      text += value.slice(done, start) + replace(value.slice(start, end));
      done = end;
    }
    return text + value.slice(done);
  };
  return visit(whole, "");
}

/**
 * The recognised secrets that may be masked wherever else they are repeated. One that the value itself repeats without
 * a name is not among them, as in `TOKEN=Backups2024 rm -r Backups2024`.
 */
export function secretsFoundIn(value: unknown): string[] {
  const found = new Set<string>();
  const rest = replaceSecrets(value, (secret) => {
    if (found.size < MOST_REPEATED && isRandom(secret)) found.add(secret);
    return "";
  });
  const text = found.size > 0 ? JSON.stringify(toPlainJson(rest)) : "";
  return [...found].filter((secret) => !text.includes(secret));
}
