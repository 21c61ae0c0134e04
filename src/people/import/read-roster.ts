import { decodeText } from "../../base/decode-text.js";
import { HandraiseError, messageOf } from "../../base/errors.js";
import { formatBytes } from "../../base/limits.js";
import { isMapping } from "../../base/options.js";
import { didYouMean } from "../../base/suggest.js";
import { type Document, type Path, pathKey } from "../../documents/document.js";
import { parseDocument } from "../../documents/parse.js";
import { type RosterEntry, type RosterFile, type RosterProblem, rosterError } from "../roster.js";
import { readDate, readLevel, readNumber } from "./cells.js";
import { type Column, columnOf, nearHeading, profileOf } from "./columns.js";
import { readTable } from "./table.js";

export const MAX_ROSTER_BYTES = 4 * 1024 * 1024;

/** Reads CSV, JSON or YAML, going by the name's extension or else by the text. Reports every bad row at once. */
export function readRoster(roster: string | Uint8Array, name = "the roster"): RosterFile {
  const bytes = typeof roster === "string" ? Buffer.from(roster) : roster;
  if (bytes.length > MAX_ROSTER_BYTES) {
    throw new HandraiseError("too_large", `${name} is over the limit of ${formatBytes(MAX_ROSTER_BYTES)}. Split it.`);
  }
  // Old Windows programs end a file with Ctrl-Z.
  const text = decodeText(bytes.at(-1) === 0x1a ? bytes.subarray(0, -1) : bytes);
  refuseSpreadsheet(name, text);
  const isData =
    /\.(jsonc?|ya?ml)$/i.test(name) ||
    (!/\.[ct]sv$/i.test(name) && /^\s*[[{]|^(- |people:)/m.test(text.slice(0, 4096)));
  const file = isData ? readData(text, name) : readTable(text, name);
  if (file.entries.length === 0) throw new HandraiseError("invalid_input", `${name} lists nobody. Add a person to it.`);
  return file;
}

export function refuseSpreadsheet(name: string, text = ""): void {
  if (!text.includes("\0") && !/\.(xlsx?|ods|numbers)$/i.test(name)) return;
  throw new HandraiseError("invalid_input", `${name} is not a text file. Save it from the spreadsheet as CSV.`);
}

/** A list of people, or a mapping from id to profile, at the top or under `people`. */
function readData(text: string, name: string): RosterFile {
  const document = parseDocument(text, name, { code: "invalid_input", maxBytes: MAX_ROSTER_BYTES });
  const wrapped = isMapping(document.value) && "people" in document.value ? document.value : undefined;
  const people = (wrapped ? wrapped.people : document.value) ?? [];
  const entries: RosterEntry[] = [];
  const problems: RosterProblem[] = [];
  const ignored = new Set<string>();
  if (typeof people !== "object") throw rosterError(name, [{ where: "line 1", message: "Expected a list of people." }]);
  for (const [key, value] of Array.isArray(people) ? people.entries() : Object.entries(people)) {
    const path = wrapped ? ["people", key] : [key];
    const where = `line ${document.positionOf(path)?.line}`;
    try {
      const fields = value ?? (typeof key === "string" ? {} : undefined);
      if (!isMapping(fields)) throw new Error("Expected a person: an id and their fields.");
      entries.push({
        where,
        change: readPerson(typeof key === "string" ? { id: key, ...fields } : fields, path, document, ignored),
      });
    } catch (error) {
      problems.push({ where, message: messageOf(error) });
    }
  }
  if (problems.length > 0) throw rosterError(name, problems);
  return { name, entries, ignoredColumns: [...ignored] };
}

/** Lists and mappings are taken as `people.put` takes them, and the rest as the cells of a table. */
function readPerson(
  fields: Record<string, unknown>,
  path: Path,
  document: Document,
  ignored: Set<string>,
): RosterEntry["change"] {
  const cells: [Column, string][] = [];
  const typed: [string, unknown][] = [];
  for (const [key, value] of Object.entries(fields)) {
    const column = columnOf(key);
    const field = column?.field ?? key;
    if (!column && key !== "contacts" && key !== "limits") {
      const hint = didYouMean(key, ["contacts", "limits"]) || nearHeading(key);
      if (hint) throw new Error(`Unknown key "${key}".${hint} If not, rename or remove it.`);
      ignored.add(key);
    } else if (value === null) continue;
    else if (column && typeof value !== "object") {
      cells.push([column, document.spellings[pathKey([...path, key])] ?? String(value).trim()]);
    } else if (isMapping(value) && (field === "skills" || field === "limits")) {
      const read = field === "skills" ? readLevel : readNumber;
      const numbers = Object.entries(value).map(([name, each]) => [name, typeof each === "string" ? read(each) : each]);
      typed.push([field, Object.fromEntries(numbers)]);
    } else if (field === "leave" && Array.isArray(value)) typed.push([field, value.map(readSpan)]);
    else typed.push([field, value]);
  }
  return profileOf(cells, Object.fromEntries(typed));
}

function readSpan(span: unknown): unknown {
  if (!isMapping(span)) return span;
  const [from, until] = [span.from, span.until].map((day) => (typeof day === "string" ? readDate(day) : day));
  return { ...span, from, until };
}
