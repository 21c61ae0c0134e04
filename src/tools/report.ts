import { z } from "zod";
import { formatBytes } from "../base/limits.js";
import { type Chapter, chaptersOf, findChapter, inside } from "./chapters.js";
import { define, type ToolModule } from "./definition.js";
import { PDF_WRITER, writePdf } from "./pdf.js";
import type { Workspace } from "./workspace.js";

const REPORT = "deep_research/report.md";
const PDF = "deep_research/report.pdf";
const EMPTY = "The report is empty.";

const title = z
  .string()
  .regex(/^[^\r\n]{1,500}$/)
  .describe('The text of a heading. "A/B" is the chapter B inside A.');
const content = z.string().describe("Markdown, without the chapter's own heading.");

class Report {
  readonly lines: string[];
  readonly chapters: Chapter[];

  constructor(private readonly workspace: Workspace) {
    const text = workspace.has(REPORT) ? workspace.read(REPORT).toString().trimEnd() : "";
    this.lines = text === "" ? [] : [...text.split(/\r?\n/), ""];
    this.chapters = chaptersOf(this.lines);
  }

  find(path: string, among = this.chapters): Chapter {
    const chapter = findChapter(among, path);
    if (!chapter) throw new Error(`There is no chapter "${path}". The outline is:\n${this.outline()}`);
    return chapter;
  }

  outline(): string {
    return this.chapters.map(({ start }) => this.lines[start]).join("\n") || EMPTY;
  }

  text(start = 0, end = this.lines.length): string {
    return this.lines.slice(start, end).join("\n").trimEnd();
  }

  /** Saves the report with these blocks in place of a range of lines. */
  replace(start: number, end: number, ...blocks: string[]): void {
    const all = [this.text(0, start), ...blocks.map((block) => block.trimEnd()), this.text(end)];
    this.workspace.write(REPORT, `${all.filter(Boolean).join("\n\n")}\n`);
  }

  /** The line at which a new chapter goes, and its own title. */
  placeFor(path: string): { line: number; name: string } {
    const slash = path.lastIndexOf("/");
    const parent = slash < 0 ? undefined : this.find(path.slice(0, slash));
    const leaf = path.slice(slash + 1);
    const siblings = parent ? inside(this.chapters, parent) : this.chapters;
    const end = parent?.end ?? this.lines.length;
    const bar = leaf.indexOf("|");
    const name = leaf.slice(bar + 1).trim();
    if (name === "") throw new Error("The new chapter needs a title.");
    if (bar < 0) return { line: end, name };
    return { line: bar === 0 ? (siblings[0]?.start ?? end) : this.find(leaf.slice(0, bar), siblings).end, name };
  }
}

export const reportTools: ToolModule = {
  report_read: define("Read the whole report.", {}, (_args, { workspace }) => new Report(workspace).text() || EMPTY),

  report_outline: define("List the report's headings.", {}, (_args, { workspace }) => new Report(workspace).outline()),

  report_read_chapter: define("Read one chapter of the report.", { title }, ({ title }, { workspace }) => {
    const report = new Report(workspace);
    const { start, end } = report.find(title);
    return report.text(start + 1, end).replace(/^\n+/, "") || "The chapter is empty.";
  }),

  report_create_chapter: define(
    'Add a chapter at the end of the report. The title "A/B" puts B at the end of A, "P|B" after P, and "|B" first.',
    { title, level: z.int().min(1).max(6), content },
    ({ title, level, content }, { workspace }) => {
      const report = new Report(workspace);
      const { line, name } = report.placeFor(title);
      report.replace(line, line, `${"#".repeat(level)} ${name}`, content);
      return `Added "${name}".`;
    },
  ),

  report_rewrite_chapter: define(
    "Replace all that is under a heading, subchapters too.",
    { title, content },
    ({ title, content }, { workspace }) => {
      const report = new Report(workspace);
      const { start, end } = report.find(title);
      report.replace(start + 1, end, content);
      return `Rewrote "${title}".`;
    },
  ),

  report_continue_chapter: define(
    "Add text at the end of a chapter, after any subchapters.",
    { title, content },
    ({ title, content }, { workspace }) => {
      const report = new Report(workspace);
      const { end } = report.find(title);
      report.replace(end, end, content);
      return `Added to "${title}".`;
    },
  ),

  report_reorder_chapters: define(
    "Put the named chapters, in this order, into the places that they hold now.",
    { new_order: z.array(title).min(1).max(500) },
    ({ new_order: titles }, { workspace }) => {
      const report = new Report(workspace);
      const wanted = titles.map((path) => report.find(path));
      const places = [...wanted].sort((a, b) => a.start - b.start);
      const blocks = places.flatMap((place, at) => {
        const from = places[at - 1]?.end ?? 0;
        if (place.start < from) throw new Error(`"${place.title}" is named twice, or is inside another of these.`);
        const { start, end } = wanted[at] as Chapter;
        return [report.text(from, place.start), report.text(start, end)];
      });
      report.replace(0, places.at(-1)?.end ?? 0, ...blocks);
      return "Reordered the chapters.";
    },
  ),

  report_del_chapter: define("Remove a chapter, with its subchapters.", { title }, ({ title }, { workspace }) => {
    const report = new Report(workspace);
    const { start, end } = report.find(title);
    report.replace(start, end);
    return `Removed "${title}".`;
  }),

  report_export_pdf: define(
    "Write the report as a PDF.",
    {},
    async (_args, { workspace, variable }) => {
      const markdown = new Report(workspace).text();
      if (markdown === "") throw new Error("There is no report yet. Add a chapter first.");
      const bytes = await writePdf(markdown, variable);
      workspace.write(PDF, bytes);
      return `Wrote ${PDF}, of ${formatBytes(bytes.length)}.`;
    },
    { needs: PDF_WRITER },
  ),
};
