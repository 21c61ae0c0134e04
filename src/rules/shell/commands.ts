export interface ShellWord {
  /** Without its quotes. */
  readonly text: string;
  /** False where the shell works it out as it runs: from a variable, a substitution, a glob or braces. */
  readonly isLiteral: boolean;
}

export interface ShellCommand {
  readonly words: readonly ShellWord[];
  /** Where it is run by another, as in `sudo rm`: that command, and the place among its words at which this begins. */
  readonly within?: { readonly command: ShellCommand; readonly at: number };
}

export interface ShellLine {
  /** Every command that could be found, at any depth. */
  readonly commands: ShellCommand[];
  /** Why no list of commands can allow the line, such as "has a substitution". */
  flaw?: string;
  /** It may run commands that are not in `commands`. */
  hidesCommands?: true;
}

export function programOf({ text }: ShellWord): string {
  // Some file systems ignore case.
  return text.slice(text.lastIndexOf("/") + 1).toLowerCase();
}

export function isOption({ text }: ShellWord): boolean {
  return text.length > 1 && text.startsWith("-");
}

/** For allowing: the command begins with exactly these words, or is the one that they name after a wrapper. */
export function beginsWith({ words, within }: ShellCommand, prefix: readonly ShellWord[], reach = 0): boolean {
  const isExact = prefix.every(({ text }, index) => words[index]?.isLiteral && words[index].text === text);
  if (isExact && prefix.length > reach) return true;
  return within !== undefined && beginsWith(within.command, prefix, reach + within.at);
}

/** For refusing and asking: the program by any path, with the options anywhere and in any order. */
export function resembles({ words }: ShellCommand, prefix: readonly ShellWord[]): "yes" | "maybe" | "no" {
  const [program] = words;
  if (!program || !prefix[0]) return "no";
  if (programOf(program) !== programOf(prefix[0])) return program.isLiteral ? "no" : "maybe";
  const [given, wanted] = [words.slice(1), prefix.slice(1)];
  const operands = wanted.filter((word) => !isOption(word));
  const missing = wanted.filter((word) => isOption(word) && !hasOption(given, word));
  if (missing.length === 0 && leadsWith(given, operands)) return "yes";
  const hasOperands = operands.every(({ text }) => given.some((word) => word.text === text));
  if (hasOperands && missing.every((option) => given.some((word) => abbreviates(word, option)))) return "maybe";
  const unknown = given.findIndex(({ isLiteral }) => !isLiteral);
  // `git add *.ts` cannot become `git push`: its first operand is known before the glob.
  const known = given.slice(0, unknown);
  const first = known.find((word, index) => isSurelyOperand(word, known[index - 1]));
  const isOther =
    first !== undefined && operands[0] !== undefined && !known.some(({ text }) => text === operands[0]?.text);
  return unknown >= 0 && !isOther ? "maybe" : "no";
}

function hasOption(given: readonly ShellWord[], { text }: ShellWord): boolean {
  if (given.some((word) => word.text === text || word.text.startsWith(`${text}=`))) return true;
  if (text.startsWith("--")) return false;
  const letters = given.map((word) => /^-(\w+)$/.exec(word.text)?.[1] ?? "").join("");
  return [...text.slice(1)].every((letter) => letters.includes(letter));
}

/** Many programs take `--forc` for `--force`. */
function abbreviates(word: ShellWord, option: ShellWord): boolean {
  const name = /^--[^=]+/.exec(word.text)?.[0];
  return name !== undefined && option.text.startsWith(name) && !option.text.startsWith(`${name}=`);
}

/** Whether these are the first operands, passing over options and what may be their values. */
function leadsWith(given: readonly ShellWord[], operands: readonly ShellWord[]): boolean {
  let found = 0;
  for (const [index, word] of given.entries()) {
    if (found === operands.length) break;
    if (word.text === operands[found]?.text) found++;
    else if (isSurelyOperand(word, given[index - 1])) return false;
  }
  return found === operands.length;
}

/** Neither an option nor, perhaps, the value of the one before. */
export function isSurelyOperand(word: ShellWord, before: ShellWord | undefined): boolean {
  return !isOption(word) && !(before && isOption(before) && before.text !== "--" && !before.text.includes("="));
}
