import { type Command, type ParsedScript, parse, type Redirect, type Word } from "unbash";
import { programOf, type ShellCommand, type ShellLine, type ShellWord } from "./commands.js";
import { isAssignment, wrappedBy } from "./wrappers.js";

const LONGEST_LINE = 100_000;
const MOST_COMMANDS = 1000;
const UNREADABLE = "has a part that cannot be parsed";
const SUBSTITUTION = "has a substitution";
const ASSIGNMENT = "assigns a variable";

/** The syntax that an allowed line may have. Anything else, even what a later parser adds, is a flaw. */
const PLAIN = new Set(
  (
    "Script Statement AndOr Pipeline Time Negation Subshell BraceGroup CompoundList Redirected Command Word Literal " +
    "SingleQuoted DoubleQuoted Glob BraceExpansion FileDescriptor"
  ).split(" "),
);
const LITERAL_PARTS = new Set(["Literal", "SingleQuoted", "AnsiCQuoted"]);

/** Reads a line, or a program and its arguments that no shell will split. Importing this module loads the parser. */
export function readLine(given: string | readonly string[]): ShellLine {
  const reader = new LineReader();
  try {
    if (typeof given === "string") reader.script(given);
    else reader.argv(given);
  } catch {
    // Too long, too many commands, or nested deeper than the stack.
    reader.hide(UNREADABLE);
  }
  return reader.line;
}

class LineReader {
  readonly line: ShellLine = { commands: [] };
  private parsed = 0;

  script(text: string): void {
    this.parsed += text.length;
    if (this.parsed > LONGEST_LINE) throw new RangeError();
    // Shells and terminals disagree about these, so a person or a parser may see other commands than those that run.
    if (/[^\P{Cc}\t\n]|\p{Cf}|[^\S \t\n]/u.test(text)) this.hide("has a control character or an unusual space");
    // A shell joins the lines before it reads `$NAME` or `<(`, and the parser does not.
    if (/[$<>]\\\n/.test(text)) this.hide(UNREADABLE);
    this.visit(parse(text));
  }

  /** `["bash", "-lc", LINE]` is how some agents spell a line. */
  argv(words: readonly string[]): void {
    const [program = "", flag = "", line = ""] = words;
    const isLine = words.length === 3 && /^(\/usr)?(\/bin\/)?(ba|z)?sh$/.test(program) && /^-l?c$/.test(flag);
    if (isLine) this.script(line);
    else this.add({ words: words.map((text) => ({ text, isLiteral: true })) }, []);
  }

  hide(flaw: string): void {
    this.line.flaw ??= flaw;
    this.line.hidesCommands = true;
  }

  private visit(value: unknown): void {
    if (typeof value !== "object" || value === null) return;
    // A word's parts are worked out on demand, and only `toJSON` lists them.
    const node = ("toJSON" in value ? (value.toJSON as () => object)() : value) as { type?: string };
    if (node.type !== undefined) this.inspect(node.type, value);
    for (const child of Object.values(node)) this.visit(child);
  }

  private inspect(type: string, node: object): void {
    const flaw = type === "Redirect" ? flawIn(node as Redirect) : PLAIN.has(type) ? undefined : flawOf(type);
    if (flaw) this.line.flaw ??= flaw;
    if ((type === "CommandExpansion" || type === "ProcessSubstitution") && !(node as { script?: object }).script) {
      this.hide(UNREADABLE);
    }
    if (type === "Script") {
      const { errors, shebang } = node as ParsedScript;
      if (errors?.length || shebang) this.hide(UNREADABLE);
    }
    if (type !== "Command") return;
    const { name, args, redirects } = node as Command;
    if (!name) return;
    const words = [wordOf(name), ...args.map((arg) => (arg.type === "Word" ? wordOf(arg) : unknown(arg.text)))];
    const input = redirects.flatMap((redirect) => {
      if (redirect.type === "HereDoc") return [redirect.body.text];
      return redirect.type === "HereString" && redirect.target ? [redirect.target.value] : [];
    });
    this.add({ words }, input);
  }

  /** `input` is the text of its here-documents. */
  private add(command: ShellCommand, input: readonly string[]): void {
    if (this.line.commands.push(command) > MOST_COMMANDS) throw new RangeError();
    const { commands, scripts, readsScript, isUnclear } = wrappedBy(command.words);
    const before = command.words.slice(1, commands.at(-1)?.at ?? 1);
    const isEnv = command.words[0] !== undefined && programOf(command.words[0]) === "env";
    if ((isEnv ? command.words : before).some(isAssignment)) this.line.flaw ??= ASSIGNMENT;
    for (const { at, words } of commands) this.add({ words, within: { command, at } }, input);
    for (const { text, isLiteral } of scripts) {
      if (!isLiteral) this.hide("runs a script that is put together as it runs");
      this.script(text);
    }
    if (isUnclear) this.hide("may run a command that is put together as it runs");
    if (!readsScript) return;
    this.hide("runs a script from its input");
    for (const text of input) this.script(text);
  }
}

function wordOf({ value, parts = [] }: Word): ShellWord {
  const isLiteral = parts.every((part) =>
    part.type === "DoubleQuoted" ? part.parts.every(({ type }) => type === "Literal") : LITERAL_PARTS.has(part.type),
  );
  return { text: value, isLiteral };
}

function unknown(text: string): ShellWord {
  return { text, isLiteral: false };
}

/** `2>&1` and `>&-` touch no file. */
function flawIn({ operator, target }: Redirect): string | undefined {
  const joinsStreams = (operator === ">&" || operator === "<&") && /^[012-]$/.test(target?.text ?? "");
  return joinsStreams ? undefined : "redirects to or from a file";
}

function flawOf(type: string): string {
  if (/Expansion|Substitution/.test(type)) return SUBSTITUTION;
  if (type === "Assignment") return ASSIGNMENT;
  return type.startsWith("Here") ? "has a here-document" : "has more than plain commands in it";
}
