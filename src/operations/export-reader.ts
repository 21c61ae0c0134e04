import { createReadStream } from "node:fs";
import { HandraiseError, isHandraiseError, messageOf } from "../base/errors.js";
import { isRecord } from "../base/options.js";
import { parseJsonObject } from "../base/parse-json.js";
import { STORE_FORMAT } from "../store/migrations/index.js";
import type { ExportLine } from "./export.js";

export type BodyLine = Exclude<ExportLine, { end: number }>;

const LONGEST_HEADER = 1000;
const NOT_AN_EXPORT = "This is not what handraise export writes. To restore a backup, use its file as the store.";

export function badLine(number: number, problem: string): HandraiseError {
  return new HandraiseError("invalid_input", `Nothing was imported. Line ${number}: ${problem}`);
}

/** The lines before an export's last, which it checks. It throws at the end if any are missing. */
export async function* readExport(path: string): AsyncGenerator<{ line: BodyLine; number: number; size: number }> {
  let part: "header" | "body" | "after" = "header";
  let number = 0;
  let counted = 0;
  for await (const text of linesIn(path)) {
    number++;
    if (text.trim() === "") continue;
    const line = parseJsonObject(text);
    if (part === "header") {
      yield { line: checkHeader(line, number), number, size: text.length };
      part = "body";
    } else if (part === "after") {
      throw badLine(number, "The export has ended, yet the file goes on. Import one export at a time.");
    } else if (typeof line?.end === "number") {
      if (line.end !== counted) throw badLine(number, `The export held ${line.end} records, and ${counted} are here.`);
      part = "after";
    } else if (line && isBodyLine(line)) {
      if (!("lastSerial" in line)) counted++;
      yield { line, number, size: text.length };
    } else throw badLine(number, "It is damaged or cut short. Export again.");
  }
  if (part === "header") throw badLine(1, `The file is empty. ${NOT_AN_EXPORT}`);
  if (part === "body") throw badLine(number, "The file stops before the export's end. Export again.");
}

function checkHeader(line: Record<string, unknown> | undefined, number: number): BodyLine {
  const format = line?.handraise === "export" ? line.format : undefined;
  if (typeof format !== "number" || !Number.isInteger(format) || format < 1) throw badLine(number, NOT_AN_EXPORT);
  if (format <= STORE_FORMAT) return line as BodyLine;
  throw new HandraiseError(
    "store_too_new",
    `The export has format ${format}, and this Handraise imports up to format ${STORE_FORMAT}. Import it with the version that wrote it.`,
  );
}

function isBodyLine(line: Record<string, unknown>): line is BodyLine {
  const { table, row, lastSerial, job } = line;
  if (job !== undefined) {
    const isNamed = isRecord(job) && typeof job.task === "string" && typeof job.key === "string";
    return isNamed && "payload" in job && Number.isFinite(job.runAt) && Number.isInteger(job.failures);
  }
  if (typeof table !== "string") return false;
  if (lastSerial !== undefined) return row === undefined && Number.isSafeInteger(lastSerial);
  return isRecord(row) && Object.values(row).every((value) => value === null || /^(string|number)$/.test(typeof value));
}

/** Reads UTF-8, and the UTF-16 that PowerShell's `>` writes. */
async function* linesIn(path: string): AsyncGenerator<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let unfinished = "";
  let isFirst = true;
  try {
    for await (const chunk of createReadStream(path) as AsyncIterable<Buffer>) {
      decoder ??= new TextDecoder(chunk[0] === 0xff && chunk[1] === 0xfe ? "utf-16le" : "utf-8", { fatal: true });
      const lines = decoder.decode(chunk, { stream: true }).split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      isFirst &&= lines.length === 0;
      if (isFirst && unfinished.length > LONGEST_HEADER) throw badLine(1, NOT_AN_EXPORT);
      yield* lines;
    }
  } catch (error) {
    if (isHandraiseError(error)) throw error;
    const problem =
      error instanceof TypeError ? `is not UTF-8 text. ${NOT_AN_EXPORT}` : `cannot be read (${messageOf(error)}).`;
    throw new HandraiseError("invalid_input", `Nothing was imported. The file ${problem}`, { cause: error });
  }
  if (unfinished !== "") yield unfinished;
}
