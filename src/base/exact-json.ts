// The inbox imports this file too, so it uses nothing of Node's.

const MARK = /["[\]{}]|-?\d[\d.eE+-]*|true|false|null/g;
const COLON = /\s*:/y;
/** A double has at most this many significant digits, and keeps any number that has two fewer. */
const DOUBLE_DIGITS = 17;

/** `depth` is 1 for the outermost object or list, and 0 for any other value. `fields` counts those so far of the object around it. */
type OnValue = (depth: number, fields: number) => void;

/** Parsing the text would give a value that is not what it says. */
export class InexactJson extends Error {}

/**
 * Reads JSON that becomes content, an edit or a tool's arguments. Throws `InexactJson` where `JSON.parse` would round a
 * number or drop a repeated field without a word. `onValue` is told of each value and field name, and may
 * throw, to refuse deep nesting or too many values before they are parsed.
 */
export function parseExactJson(text: string, onValue?: OnValue): unknown {
  const loss = lossIn(text, onValue);
  if (loss) throw new InexactJson(loss);
  return JSON.parse(text);
}

/** The value that `text` holds exactly, or else `otherwise`. */
export function exactJsonOr(text: string, otherwise?: unknown): unknown {
  try {
    return parseExactJson(text);
  } catch {
    return otherwise;
  }
}

/** What parsing would lose of this text, as a sentence. It need not be JSON. */
export function lossIn(text: string, onValue?: OnValue): string | undefined {
  const marks = new RegExp(MARK);
  /** The field names so far of each open object or list. */
  const open: Array<Set<string> | undefined> = [];
  for (let match = marks.exec(text); match; match = marks.exec(text)) {
    const [mark] = match;
    if (mark === "]" || mark === "}") {
      open.pop();
      continue;
    }
    const opens = mark === "[" || mark === "{";
    onValue?.(opens ? open.length + 1 : 0, open.at(-1)?.size ?? 0);
    if (opens) open.push(mark === "{" ? new Set() : undefined);
    else if (mark === '"') {
      marks.lastIndex = endOfString(text, marks.lastIndex);
      COLON.lastIndex = marks.lastIndex;
      const names = open.at(-1);
      if (!names || !COLON.test(text)) continue;
      const name = unquoted(text.slice(match.index, marks.lastIndex));
      if (names.has(name)) return `The field ${JSON.stringify(name.slice(0, 80))} is given twice. Keep one.`;
      names.add(name);
    } else if (!isExactNumber(mark)) return `The number ${mark.slice(0, 40)} cannot be kept exactly. Send it as text.`;
  }
  return undefined;
}

/** Whether a number, written in decimal, is still that number once it has been read and written again. */
export function isExactNumber(written: string): boolean {
  const value = Number(written);
  if (!Number.isFinite(value)) return Number.isNaN(value);
  if (written.length <= DOUBLE_DIGITS - 2 && !/e/i.test(written)) return true;
  if (/^-?[1-9]\d*$/.test(written)) return String(value) === written;
  const digits = significantDigits(written);
  if (digits === significantDigits(String(value))) return true;
  // C's "%.17g" writes the double 0.1 as 0.10000000000000001, and means no other number by it.
  return Math.abs(value) < Number.MAX_SAFE_INTEGER && digits === significantDigits(value.toPrecision(DOUBLE_DIGITS));
}

/**
 * For a value that another library has parsed, whose text is gone: names a number too long to be sure of.
 * One that is written short, such as 6.02e+23, claims no more digits than it has.
 */
export function roundingIn(value: unknown): string | undefined {
  const pending = [value];
  const seen = new Set<object>();
  while (pending.length > 0) {
    const next = pending.pop();
    if (typeof next === "number" && Math.abs(next) > Number.MAX_SAFE_INTEGER && !/^-?[\d.]{1,16}e/.test(String(next))) {
      return `A number near ${next} has too many digits to be kept exactly. Send it as text.`;
    }
    if (typeof next !== "object" || next === null || seen.has(next)) continue;
    seen.add(next);
    for (const field of Object.values(next)) pending.push(field);
  }
  return undefined;
}

function significantDigits(written: string): string {
  const digits = written.replace(/e.*|\D/gi, "");
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return digits.slice(0, end).replace(/^0+/, "");
}

function endOfString(text: string, from: number): number {
  for (let quote = text.indexOf('"', from); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let slashes = 0;
    while (text[quote - 1 - slashes] === "\\") slashes++;
    if (slashes % 2 === 0) return quote + 1;
  }
  return text.length;
}

function unquoted(name: string): string {
  try {
    return name.includes("\\") ? JSON.parse(name) : name.slice(1, -1);
  } catch {
    return name;
  }
}
