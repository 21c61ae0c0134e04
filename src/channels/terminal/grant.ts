import { readDuration } from "../../base/duration.js";
import { oneLine } from "../../base/printable.js";
import type { GrantInput, Question } from "../../questions/types.js";
import { describeGrant, grantChoices, grantFields, valueAt } from "../../rules/grants/offers.js";

interface Prompts {
  say(text: string): void;
  /** Undefined when input has ended. */
  ask(prompt: string): Promise<string | undefined>;
}

/** What a line stands for, or a sentence that says what to type instead. */
type Reader<Value> = (line: string) => { value: Value } | string;

const MOST_LISTED = 30;

/** Asks for the bounds of a grant, each filled in from the content, and says what it will allow. Undefined unless confirmed. */
export async function askGrant(question: Question, prompts: Prompts): Promise<GrantInput | undefined> {
  const ask = async <Value>(
    label: string,
    preset: string,
    read: Reader<Value>,
  ): Promise<{ value: Value } | undefined> => {
    for (;;) {
      const line = await prompts.ask(`${oneLine(label, 200)} (Enter for ${oneLine(preset, 200)}): `);
      const result = line === undefined ? undefined : read(line.trim() || preset);
      if (typeof result !== "string") return result;
      prompts.say(result);
    }
  };
  const { content } = question;
  const preset = grantChoices(question).at(-1)?.grant ?? {};
  const span = await ask("For how long?", String(preset.for), readSpan);
  const uses = span && (await ask("How many more?", String(preset.uses ?? "any"), readUses));
  if (!span || !uses) return undefined;
  const grant: GrantInput = { for: span.value, ...(uses.value !== undefined && { uses: uses.value }) };

  const fields = grantFields(content);
  if (fields.length > 0) {
    prompts.say(
      `Fields: ${fields
        .slice(0, MOST_LISTED)
        .map(({ path }) => oneLine(path, 60))
        .join(", ")}`,
    );
    const same = await ask("For the same what?", preset.same?.join(", ") ?? "everything", readPaths(content));
    if (!same) return undefined;
    const isExact = same.value.length === 0;
    const numbers = fields.filter(
      ({ path, value }) => !isExact && typeof value === "number" && !same.value.includes(path),
    );
    if (!isExact) grant.same = same.value;
    for (const { path, value } of numbers) {
      const bound = await ask(`Up to how much, for ${path}? A number, or any`, String(value), readBound(Number(value)));
      if (!bound) return undefined;
      if (bound.value !== undefined) grant.atMost = { ...grant.atMost, [path]: bound.value };
    }
  }
  prompts.say(describeGrant(question, grant));
  const line = await prompts.ask("Approve this, and grant that? Type yes, or press Enter to go back: ");
  return /^y(es)?$/i.test(line?.trim() ?? "") ? grant : undefined;
}

/** A bare number would be milliseconds, which nobody means. */
function readSpan(line: string): ReturnType<Reader<string>> {
  return /[a-z]/i.test(line) && (readDuration(line) ?? 0) > 0 ? { value: line } : "Type a time such as 30m, 8h or 7d.";
}

function readUses(line: string): ReturnType<Reader<number | undefined>> {
  if (line === "any") return { value: undefined };
  return /^[1-9]\d{0,8}$/.test(line) ? { value: Number(line) } : "Type a whole number, or any.";
}

function readPaths(content: unknown): Reader<string[]> {
  return (line) => {
    if (line === "everything") return { value: [] };
    const paths = line.split(/\s*,\s*/);
    const unknown = paths.find((path) => valueAt(content, path) === undefined);
    if (unknown === undefined) return { value: paths };
    return `There is no field "${oneLine(unknown, 60)}". Type fields with commas between them, or everything.`;
  };
}

function readBound(approved: number): Reader<number | undefined> {
  return (line) => {
    if (line === "any") return { value: undefined };
    const isNumber = line === String(approved) || /^-?\d+(?:\.\d+)?$/.test(line);
    return isNumber ? { value: Number(line) } : "Type a number such as 200 or 49.90, or any.";
  };
}
