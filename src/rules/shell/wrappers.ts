import { isOption, isSurelyOperand, programOf, type ShellWord } from "./commands.js";

/** What a command runs besides itself. */
export interface Wrapped {
  /** Commands among its own words, each with the place where it begins. */
  commands: Array<{ at: number; words: ShellWord[] }>;
  /** Text that it gives to a shell. */
  scripts: ShellWord[];
  /** It takes a script from its standard input. */
  readsScript?: boolean;
  /** Its words may expand to a command that is not in `commands`. */
  isUnclear?: boolean;
}

const names = (text: string): ReadonlySet<string> => new Set(text.split(" "));

/** These run the command that follows their options. */
const WRAPPERS = names(
  "builtin busybox caffeinate command doas env exec fakeroot ionice ltrace nice nocorrect noglob nohup npx parallel " +
    "pkexec setsid stdbuf strace sudo time toybox unbuffer unshare watch xargs",
);
/** These take one operand first, such as a duration or a host. */
const WRAPPERS_WITH_OPERAND = names("chroot chrt flock gtimeout runuser ssh taskset timeout");
/** These join their words into a line for a shell. */
const JOINERS = names("parallel ssh watch");
const SHELLS = names("ash bash csh dash fish ksh mksh script sh su tcsh zsh");
const FIND_ACTIONS = names("-exec -execdir -ok -okdir");
const FROM_INPUT: ShellWord = { text: "", isLiteral: false };

/** Options differ from program to program, so this gives every reading that could be right. */
export function wrappedBy(words: readonly ShellWord[]): Wrapped {
  const [first, ...rest] = words;
  const program = first ? programOf(first) : "";
  if (SHELLS.has(program)) return givenToShell(rest);
  if (program === "eval") return { commands: [], scripts: [joined(rest)] };
  if (program === "trap") return { commands: [], scripts: rest.filter((word) => !isOption(word)).slice(0, 1) };
  if (program === "alias") return { commands: [], scripts: rest.map(afterEquals) };
  if (program === "source" || program === ".") return { commands: [], scripts: [], readsScript: isStream(rest[0]) };
  if (program === "find") return { commands: runByFind(words), scripts: [], isUnclear: rest.some(mayBecomeOption) };
  const wrapped: Wrapped = { commands: [], scripts: [] };
  if (!WRAPPERS.has(program) && !WRAPPERS_WITH_OPERAND.has(program)) return wrapped;
  // `command -v rm` only looks the name up.
  if (program === "command" && /^-[vV]$/.test(rest[0]?.text ?? "")) return wrapped;

  let operands = WRAPPERS_WITH_OPERAND.has(program) ? 1 : 0;
  for (const [index, word] of rest.entries()) {
    // As in `env -S 'rm x'` and `flock f -c 'rm x'`.
    if (/\s/.test(word.text) && !isAssignment(word)) wrapped.scripts.push(withoutOption(word));
    if (isOption(word) || isAssignment(word)) continue;
    const isSure = isSurelyOperand(word, rest[index - 1]);
    if (isSure && operands-- > 0) continue;
    if (!isSure && /^\d/.test(word.text)) continue;
    const inner = rest.slice(index);
    if (JOINERS.has(program)) wrapped.scripts.push(joined(inner));
    const takesInput = program === "xargs" || program === "parallel";
    wrapped.commands.push({ at: index + 1, words: takesInput ? filledFromInput(inner, rest) : inner });
    if (isSure) break;
  }
  // As in `sudo -s` and `ssh host`, which start a shell.
  wrapped.readsScript = wrapped.commands.length === 0 && program !== "env" && program !== "exec" && rest.length > 0;
  return wrapped;
}

export function isAssignment({ text }: ShellWord): boolean {
  return /^[A-Za-z_]\w*\+?=/.test(text);
}

function givenToShell(args: readonly ShellWord[]): Wrapped {
  const flag = args.findIndex(({ text }) => /^(-[a-zA-Z]*c[a-zA-Z]*|--command)$/.test(text));
  const attached = args.filter(({ text }) => text.startsWith("--command=")).map(afterEquals);
  if (flag >= 0 || attached.length > 0) {
    return { commands: [], scripts: [...attached, ...args.slice(flag + 1).filter((word) => !isOption(word))] };
  }
  const file = args.find((word, index) => isSurelyOperand(word, args[index - 1]));
  return { commands: [], scripts: [], readsScript: isStream(file) || args.some(({ text }) => /^-\w*s/.test(text)) };
}

function isStream(file: ShellWord | undefined): boolean {
  return !file?.isLiteral || file.text === "-" || /^\/(dev|proc)\//.test(file.text);
}

/** As `{-exec,rm}` and `-exe?` may. */
function mayBecomeOption({ text, isLiteral }: ShellWord): boolean {
  return !isLiteral && /^[-{]/.test(text);
}

function runByFind(words: readonly ShellWord[]): Wrapped["commands"] {
  return words.flatMap(({ text }, index) => {
    if (!FIND_ACTIONS.has(text)) return [];
    const end = words.findIndex((word, at) => at > index && (word.text === ";" || word.text === "+"));
    return [{ at: index + 1, words: withPlaceholder(words.slice(index + 1, end < 0 ? undefined : end), "{}") }];
  });
}

function filledFromInput(inner: readonly ShellWord[], all: readonly ShellWord[]): ShellWord[] {
  const flag = all.findIndex(({ text }) => text.startsWith("-I"));
  const placeholder = flag < 0 ? "{}" : all[flag]?.text.slice(2) || all[flag + 1]?.text || "{}";
  return [...withPlaceholder(inner, placeholder), FROM_INPUT];
}

function withPlaceholder(words: readonly ShellWord[], placeholder: string): ShellWord[] {
  return words.map((word) => (word.text.includes(placeholder) ? { ...word, isLiteral: false } : word));
}

function joined(words: readonly ShellWord[]): ShellWord {
  return { text: words.map(({ text }) => text).join(" "), isLiteral: words.every(({ isLiteral }) => isLiteral) };
}

function afterEquals(word: ShellWord): ShellWord {
  return { ...word, text: word.text.slice(word.text.indexOf("=") + 1) };
}

function withoutOption(word: ShellWord): ShellWord {
  return { ...word, text: word.text.replace(/^(--[\w-]+=|-\w)/, "") };
}
