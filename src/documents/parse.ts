import stripJsonComments from "strip-json-comments";
import { Composer, type CST, Lexer, LineCounter, Parser, type YAMLError } from "yaml";
import { DEFAULT_LIMITS } from "../base/limits.js";
import type { Document, Position } from "./document.js";
import { TreeExpander, tooDeep } from "./expand.js";
import { Problems } from "./problems.js";
import { MAX_FILE_BYTES, type ReadOptions, readText } from "./read-text.js";
import type { YamlVersion } from "./scalars.js";

const MAX_DEPTH = DEFAULT_LIMITS.nesting;

export interface ParseOptions extends ReadOptions {
  /** Default: "1.2". A file named `.json` or `.jsonc` is always read as JSON, in which comments are allowed. */
  readonly version?: YamlVersion;
  readonly maxDepth?: number;
  /** Default: "refuse". */
  readonly duplicateKeys?: "refuse" | "last";
}

/** The parser's own messages may quote the file, and so a secret. These never do. */
const SYNTAX_ADVICE: Readonly<Partial<Record<YAMLError["code"], string>>> = {
  BAD_DQ_ESCAPE: "A backslash in double quotes starts an escape. Double it, or use single quotes.",
  BAD_INDENT: "The indentation is off, or a bracket above is not closed.",
  BAD_SCALAR_START: "Text that starts with this character must be in quotes.",
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put text that contains ": " in quotes.',
  BLOCK_IN_FLOW: 'Inside { } or [ ], a comma is missing, or text that contains ": " needs quotes.',
  MISSING_CHAR: "A closing quote or bracket, a comma, or a colon and its space is missing.",
  MULTILINE_IMPLICIT_KEY: "A key needs a colon and a space after it. Check the indentation too.",
  TAB_AS_INDENT: "YAML is indented with spaces, not tabs.",
  UNEXPECTED_TOKEN: "This is not expected here. Check the indentation, and put text with { } [ ] or quotes in quotes.",
};

const PASTE_MISTAKES: readonly [RegExp, string][] = [
  [/^```/m, "This is a Markdown code fence. Remove the lines that start with ```."],
  [
    /\u00a0(?<=^[ -]{0,200}(?:[\w"]{1,100}:)?\u00a0)/m,
    "This is a no-break space, as pasted from a web page. Replace each with an ordinary space.",
  ],
];

export function readDocument(file: string, options: ParseOptions = {}): Document {
  return parseDocument(readText(file, options), file, options);
}

/** Parses YAML or JSON. Throws all syntax errors at once, or `too_large`. */
export function parseDocument(text: string, file: string, options: ParseOptions = {}): Document {
  const { maxBytes = MAX_FILE_BYTES, maxDepth = MAX_DEPTH, duplicateKeys = "refuse", code = "invalid_flow" } = options;
  const isJson = /\.jsonc?$/i.test(file);
  const lines = new LineCounter();
  const problems = new Problems();
  const locate = (offset: number): Position => ({
    line: lines.linePos(offset).line,
    column: lines.linePos(offset).col,
  });
  const report = (offset: number, message: string): void => problems.addAt(file, locate(offset), message);
  const tooLarge = (offset: number, message: string): never => {
    report(offset, message);
    throw problems.toError("too_large");
  };

  // Comments become spaces, so that positions stay true.
  const source = isJson ? stripJsonComments(text) : text;
  const tokens = tokenize(source, lines, maxDepth, (offset) => tooLarge(offset, tooDeep(maxDepth)));
  const composer = new Composer({ schema: "failsafe", uniqueKeys: false, merge: false, resolveKnownTags: false });
  const trees = [...composer.compose(tokens, true, source.length)];
  const syntaxErrors = trees.flatMap((tree) => tree.errors);
  for (const [offset, advice] of explain(syntaxErrors, source)) {
    report(offset, `Not valid ${isJson ? "JSON" : "YAML"}. ${advice}`);
  }
  const [first, second] = trees.filter(({ contents }) => contents && contents.range[1] > contents.range[0]);
  if (second) report(second.range[0], "A second document starts here. Keep one to a file.");
  problems.throwIfAny(code);

  const version = isJson ? "1.2" : (options.version ?? "1.2");
  const root = first?.contents ?? null;
  const duplicates: { position: Position; message: string }[] = [];
  const duplicate = (offset: number, message: string): void => {
    if (duplicateKeys === "refuse") report(offset, message);
    else duplicates.push({ position: locate(offset), message });
  };
  const expansion = new TreeExpander(root, { version, maxBytes, maxDepth, duplicate, report, tooLarge });
  problems.throwIfAny(code);
  return {
    file,
    value: expansion.value,
    duplicates,
    spellings: expansion.spellings,
    positionOf: (path) => locate(expansion.offsetOf(path) ?? root?.range[0] ?? 0),
  };
}

/**
 * A pasted code fence or no-break space causes many parser errors, none of which names it, so it is reported instead.
 */
function explain(errors: readonly YAMLError[], source: string): [offset: number, advice: string | undefined][] {
  if (errors.length === 0) return [];
  for (const [pattern, advice] of PASTE_MISTAKES) {
    const offset = source.search(pattern);
    if (offset >= 0) return [[offset, advice]];
  }
  const tabs = errors.filter(({ code }) => code === "TAB_AS_INDENT");
  return (tabs.length > 0 ? tabs : errors).map(({ code, pos }) => [
    pos[0],
    SYNTAX_ADVICE[code] ?? SYNTAX_ADVICE.UNEXPECTED_TOKEN,
  ]);
}

/** Watches the depth while parsing, because building the tree of a very deep file would overflow the stack. */
function* tokenize(
  text: string,
  lines: LineCounter,
  maxDepth: number,
  refuse: (offset: number) => never,
): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    // Beside the collections, the stack holds the document and the scalar being read.
    if (parser.stack.length > maxDepth + 2) refuse(parser.offset);
  }
  yield* parser.end();
}
