import { isAbsolute, relative } from "node:path";
import { type ErrorCode, HandraiseError } from "../base/errors.js";
import { didYouMean } from "../base/suggest.js";
import { type Document, describePath, type Path, type Position } from "./document.js";

export interface FlowProblem {
  readonly file: string;
  readonly line: number | null;
  readonly column: number | null;
  /** Such as `methods.draft.listen`; empty for the file as a whole. */
  readonly path: string;
  readonly message: string;
}

const MOST_REPORTED = 100;

/** Gathers what is wrong with one or more files, so that the author sees everything in one go. */
export class Problems {
  readonly #errors: FlowProblem[] = [];
  readonly #warnings: FlowProblem[] = [];
  readonly #unreadable = new Set<string>();

  get errors(): FlowProblem[] {
    return inFileOrder(this.#errors);
  }

  /** What does not stop the file from running. */
  get warnings(): FlowProblem[] {
    return inFileOrder(this.#warnings);
  }

  add(document: Document, path: Path, message: string): void {
    const problem = problemAt(document.file, document.positionOf(path), path, message);
    if (!this.#unreadable.has(placeOf(problem))) keep(this.#errors, problem);
  }

  /** For a value that could not be worked out. What `add` then says of it would only mislead, and is left out. */
  unreadable(document: Document, path: Path, message: string): void {
    const problem = problemAt(document.file, document.positionOf(path), path, message);
    this.#unreadable.add(placeOf(problem));
    keep(this.#errors, problem);
  }

  addAt(file: string, position: Position | undefined, message: string): void {
    keep(this.#errors, problemAt(file, position, [], message));
  }

  warn(document: Document, path: Path, message: string): void {
    keep(this.#warnings, problemAt(document.file, document.positionOf(path), path, message));
  }

  /** Takes over the problems of an error that `throwIfAny` threw. False for any other error. */
  adopt(error: HandraiseError): boolean {
    const { problems } = error.details;
    if (!Array.isArray(problems) || !problems.every((problem) => typeof problem?.file === "string")) return false;
    for (const problem of problems) keep(this.#errors, problem);
    return true;
  }

  /** Reports the last key of `path` as unknown, with the nearest known key or else all of them. */
  unknownKey(document: Document, path: Path, known: readonly string[]): void {
    if (this.#errors.length >= MOST_REPORTED) return;
    const message = unknownKeyMessage(String(path.at(-1)), known);
    keep(this.#errors, problemAt(document.file, document.positionOf(path), path, message));
  }

  /** Throws one error whose message lists every problem, and whose `details.problems` holds them as data. */
  throwIfAny(code: ErrorCode = "invalid_flow"): void {
    if (this.#errors.length > 0) throw this.toError(code);
  }

  toError(code: ErrorCode): HandraiseError {
    const problems = this.errors;
    const lines = problems.map(formatProblem);
    const count = problems.length === MOST_REPORTED ? `The first ${MOST_REPORTED}` : problems.length;
    const message = lines.length === 1 ? lines.join("") : `${count} problems:\n  ${lines.join("\n  ")}`;
    return new HandraiseError(code, message, { details: { problems } });
  }
}

function unknownKeyMessage(key: string, known: readonly string[]): string {
  return `Unknown key "${key}".${didYouMean(key, known) || ` The keys here are: ${known.join(", ")}.`}`;
}

/** `flow.yaml:12:5: methods.send.listen: ...`, which editors and terminals turn into a link. */
export function formatProblem({ file, line, column, path, message }: FlowProblem): string {
  return `${displayPath(file)}${line === null ? "" : `:${line}:${column}`}: ${path ? `${path}: ` : ""}${message}`;
}

/** Relative to the working folder, where the file is inside it. */
export function displayPath(file: string): string {
  const short = isAbsolute(file) ? relative(process.cwd(), file) : file;
  return short === "" || short.startsWith("..") ? file : short;
}

function problemAt(file: string, position: Position | undefined, path: Path, message: string): FlowProblem {
  return { file, line: position?.line ?? null, column: position?.column ?? null, path: describePath(path), message };
}

function placeOf({ file, path }: FlowProblem): string {
  return `${file}:${path}`;
}

function keep(list: FlowProblem[], problem: FlowProblem): void {
  if (list.length >= MOST_REPORTED) return;
  const repeats = (other: FlowProblem): boolean =>
    other.file === problem.file &&
    other.line === problem.line &&
    other.path === problem.path &&
    other.message === problem.message;
  if (!list.some(repeats)) list.push(problem);
}

function inFileOrder(problems: readonly FlowProblem[]): FlowProblem[] {
  const files = [...new Set(problems.map(({ file }) => file))];
  return problems.toSorted(
    (a, b) =>
      files.indexOf(a.file) - files.indexOf(b.file) ||
      (a.line ?? 0) - (b.line ?? 0) ||
      (a.column ?? 0) - (b.column ?? 0),
  );
}
