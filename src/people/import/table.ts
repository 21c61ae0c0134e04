import { CsvError, parse } from "csv-parse/sync";
import { messageOf } from "../../base/errors.js";
import { type RosterEntry, type RosterFile, type RosterProblem, rosterError } from "../roster.js";
import { type Column, columnOf, nearHeading, profileOf } from "./columns.js";

const DELIMITERS = [",", ";", "\t", "|"];
const HEADER_WITHIN = 50;

interface Header {
  line: number;
  delimiter: string;
  headings: string[];
  known: number;
}

/** Reads a roster as a spreadsheet saves it. Rows are numbered as the spreadsheet shows them. */
export function readTable(text: string, name: string): RosterFile {
  const lines = text.split("\n");
  const header = findHeader(lines);
  if (!header) {
    const message =
      'No row of headings has an "id" or "email" column. Start the table with one, such as: id,name,skills';
    throw rosterError(name, [{ where: "row 1", message }]);
  }
  const columns = header.headings.map(columnOf);
  const problems = headerProblems(header, columns);
  if (problems.length > 0) throw rosterError(name, problems);

  const entries: RosterEntry[] = [];
  for (const [index, cells] of rowsBelow(header, lines, name).entries()) {
    const where = `row ${header.line + 2 + index}`;
    const repeatsHeader = cells.join("\n") === header.headings.join("\n");
    if (repeatsHeader || !/[\p{L}\p{N}]/u.test(cells.join("")) || cells[0]?.startsWith("# ")) continue;
    const message = rowProblem(cells, header);
    try {
      const known = columns.flatMap((column, at) => (column ? [[column, cells[at] ?? ""] as const] : []));
      if (message) problems.push({ where, message });
      else entries.push({ where, change: profileOf(known) });
    } catch (error) {
      problems.push({ where, message: messageOf(error) });
    }
  }
  if (problems.length > 0) throw rosterError(name, problems);
  return { name, entries, ignoredColumns: header.headings.filter((heading, at) => heading && !columns[at]) };
}

/** The line and delimiter that give the most known headings, so that titles above the table do no harm. */
function findHeader(lines: readonly string[]): Header | undefined {
  let best: Header | undefined;
  for (const [line, text] of lines.slice(0, HEADER_WITHIN).entries()) {
    for (const delimiter of DELIMITERS) {
      const [headings = []] = split(text, delimiter, true);
      const fields = headings.flatMap((heading) => columnOf(heading)?.field ?? []);
      const namesPeople = fields.includes("id") || fields.includes("email");
      if (namesPeople && fields.length > (best?.known ?? 0)) best = { line, delimiter, headings, known: fields.length };
    }
  }
  return best;
}

function headerProblems({ line, headings }: Header, columns: readonly (Column | undefined)[]): RosterProblem[] {
  const seen = new Map<string, string>();
  return headings.flatMap((heading, at) => {
    const where = `row ${line + 1}`;
    const column = columns[at];
    if (!column) {
      const hint = nearHeading(heading);
      return hint ? [{ where, message: `Unknown column "${heading}".${hint} If not, rename or remove it.` }] : [];
    }
    const key = `${column.field} ${column.name?.toLowerCase()}`;
    const twin = seen.get(key);
    seen.set(key, heading);
    return twin ? [{ where, message: `The columns "${twin}" and "${heading}" mean the same. Keep one.` }] : [];
  });
}

function rowsBelow({ line, delimiter }: Header, lines: readonly string[], name: string): string[][] {
  try {
    return split(lines.slice(line + 1).join("\n"), delimiter, false);
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const message = "A quoted cell is not closed, or has text after its closing quote.";
    throw rosterError(name, [{ where: `row ${line + 2 + Number(error.records)}`, message }]);
  }
}

function rowProblem(cells: readonly string[], { headings, delimiter }: Header): string | undefined {
  const filled = cells.filter(Boolean);
  if (cells.some((cell, at) => cell !== "" && at >= headings.length)) {
    return `It has ${cells.length} cells under ${headings.length} headings. Put quotes around a cell that holds "${delimiter}".`;
  }
  const [first = ""] = filled;
  const isNote = filled.length === 1 && headings.length > 1 && /\s/.test(first);
  if (isNote || /^((sub|grand )?totals?|sum|count)\b:?$/i.test(first)) {
    return `"${first.slice(0, 60)}" looks like a note or a total, not a person. Remove the row.`;
  }
  return undefined;
}

function split(text: string, delimiter: string, skipErrors: boolean): string[][] {
  const rows: string[][] = parse(text, {
    delimiter,
    record_delimiter: "\n",
    relax_column_count: true,
    relax_quotes: true,
    ltrim: true,
    skip_records_with_error: skipErrors,
  });
  return rows.map((row) => row.map(clean));
}

/** Drops what spreadsheets add unseen, and the wrapping with which they keep a cell as text. */
function clean(cell: string): string {
  return cell
    .replace(/[\u200b\ufeff]|\p{Bidi_Control}/gu, "")
    .replace(/[\u00a0\u202f]/g, " ")
    .trim()
    .replace(/^="(.*)"$/, "$1")
    .normalize("NFC");
}
