import { messageOf } from "../base/errors.js";
import type { Scope } from "../expressions/expression.js";
import { isShellCall } from "../questions/call-shapes.js";
import type { StoredQuestion } from "../questions/stored-question.js";
import type { Condition } from "./condition.js";
import type { NamedRule } from "./schema.js";
import {
  beginsWith,
  programOf,
  resembles,
  type ShellCommand,
  type ShellLine,
  type ShellWord,
} from "./shell/commands.js";

const KINDS_IN_MEMORY = 1000;
const NO_COMMAND = "It names no command of the line.";
const NO_SHELL_CALL = "The call has arguments that are not a shell tool's, and the rule's kind does not name its tool.";

/** What the rules say of a question. */
export interface Finding {
  /** The rule that applies. */
  rule?: NamedRule;
  /** An `allow` rule that matched and was not followed. */
  passedOver?: NamedRule;
  /** The rules of which it cannot be told whether they match. With any, only people decide. */
  doubts: NamedRule[];
}

export interface Inquiry {
  /** Why an `allow` rule that matches is not to be followed, if so. */
  withholds(rule: NamedRule): string | undefined;
  /** Told what came of each rule that was looked at. */
  explain?(rule: NamedRule, result: string): void;
}

type Shell = typeof import("./shell/line-of.js");

/** A rule, and what is compiled from it when it is first needed. */
interface Entry {
  readonly rule: NamedRule;
  readonly kinds: readonly string[][] | undefined;
  condition?: Condition;
  prefixes?: ReadonlyArray<readonly ShellWord[]>;
  /** The programs that `prefixes` begin with. */
  programs?: readonly string[];
}

/** The rules for one kind of question. */
interface Chapter {
  readonly refusals: readonly Entry[];
  readonly others: readonly Entry[];
  readonly shell: Shell | undefined;
  /** A rule on commands names this kind, which makes it a shell tool's. */
  readonly isShellKind: boolean;
}

/** One version of the rules, ready to judge. CEL and the shell parser load only once a kind has a rule that needs them. */
export class RuleBook {
  private readonly entries: Entry[];
  private readonly chapters = new Map<string, Chapter>();

  constructor(
    readonly version: number,
    rules: readonly NamedRule[],
  ) {
    this.entries = rules.map((rule) => ({
      rule,
      kinds: rule.kind === undefined ? undefined : [rule.kind].flat().map((pattern) => pattern.split("*")),
      condition: undefined,
      prefixes: undefined,
      programs: undefined,
    }));
  }

  get isEmpty(): boolean {
    return this.entries.length === 0;
  }

  /** Any matching refusal wins. Otherwise the first match applies. */
  async find(question: StoredQuestion, { withholds, explain }: Inquiry): Promise<Finding> {
    const kind = question.asked.kind ?? "";
    const { refusals, others, shell, isShellKind } = this.chapters.get(kind) ?? (await this.open(kind));
    // Text may be prose, so it is a shell line only where the asker or a rule says so.
    const isProse =
      typeof question.asked.content === "string" && question.asked.contentType !== "shell" && !isShellKind;
    const match = new Matcher(question, isProse ? undefined : shell, explain);
    const finding: Finding = { doubts: match.doubts };
    for (const entry of refusals) if (match.test(entry) === true) return { ...finding, rule: entry.rule };
    for (const entry of others) {
      const { rule } = entry;
      if (match.test(entry) !== true) continue;
      if (rule.action === "ask") return { ...finding, rule: strictestOf(finding.doubts, rule) };
      const obstacle = finding.doubts.length > 0 ? "another rule could not be judged" : withholds(rule);
      if (obstacle === undefined && !finding.passedOver) return { ...finding, rule };
      explain?.(rule, `It does not allow, because ${obstacle ?? "an earlier rule left this to people"}.`);
      finding.passedOver ??= rule;
      match.forgetAllowed();
    }
    return { ...finding, rule: strictestOf(finding.doubts) };
  }

  private async open(kind: string): Promise<Chapter> {
    const entries = this.entries.filter(({ kinds }) => kinds?.some((pieces) => fits(kind, pieces)) ?? true);
    const [cel, shell] = await Promise.all([
      entries.some(({ rule }) => rule.when !== undefined) ? import("./condition.js") : undefined,
      entries.some(({ rule }) => rule.command !== undefined) ? import("./shell/line-of.js") : undefined,
    ]);
    for (const entry of entries) {
      const { when, command } = entry.rule;
      if (cel && when !== undefined) entry.condition ??= new cel.Condition(when);
      if (shell && command !== undefined) {
        entry.prefixes ??= [command].flat().map((words) => shell.readLine(words).commands[0]?.words ?? []);
        entry.programs ??= entry.prefixes.flatMap((words) => words.slice(0, 1).map(programOf));
      }
    }
    const chapter = {
      refusals: entries.filter(({ rule }) => rule.action === "refuse"),
      others: entries.filter(({ rule }) => rule.action !== "refuse"),
      shell,
      isShellKind: entries.some(({ kinds, prefixes }) => kinds && prefixes),
    };
    if (this.chapters.size >= KINDS_IN_MEMORY) this.chapters.clear();
    this.chapters.set(kind, chapter);
    return chapter;
  }
}

/**
 * A question must not escape an audience by being hard to read, so an `ask` rule that could not be judged competes with
 * the one that matched. More approvals win, and then an audience. After that only a catch-all gives way.
 */
function strictestOf(doubts: readonly NamedRule[], matched?: NamedRule): NamedRule | undefined {
  if (doubts.length === 0) return matched;
  const rivals = doubts.filter(({ action }) => action === "ask");
  if (matched?.when !== undefined || matched?.command !== undefined) rivals.unshift(matched);
  else if (matched) rivals.push(matched);
  const approvalsOf = ({ quorum = 1 }: NamedRule): number => (typeof quorum === "number" ? quorum : quorum.approvals);
  return rivals.sort((a, b) => approvalsOf(b) - approvalsOf(a) || Number(!a.to) - Number(!b.to))[0];
}

/** Whether a text fits a pattern that has been split at each `*`. */
function fits(text: string, pieces: readonly string[]): boolean {
  const [first = "", last = ""] = [pieces[0], pieces.at(-1)];
  if (pieces.length === 1) return text === first;
  if (!text.startsWith(first)) return false;
  let from = first.length;
  for (const piece of pieces.slice(1, -1)) {
    const at = text.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return text.length - last.length >= from && text.endsWith(last);
}

/** Tests rules against one question, in order. */
class Matcher {
  readonly doubts: NamedRule[] = [];
  private readonly scope: Scope;
  /** The parts of the scope that a condition has needed, as CEL takes them. */
  private readonly converted: Record<string, unknown> = {};
  private readonly line: ShellLine | undefined;
  private readonly isShellCall: boolean;
  /** All that the line runs, if that is known. It rules most rules out at once. */
  private readonly programs: ReadonlySet<string> | undefined;
  /** The commands of the line that no rule has allowed yet. */
  private unallowed: readonly ShellCommand[];

  constructor(
    { asked, owner }: StoredQuestion,
    shell: Shell | undefined,
    private readonly explain: Inquiry["explain"],
  ) {
    const { content = null, message, kind = "", tags = [], metadata = {}, requester = "" } = asked;
    this.scope = { content, message, kind, tags, metadata, requester, asker: owner ?? "" };
    this.line = shell?.lineOf(content);
    this.isShellCall = this.line !== undefined && (asked.contentType === "shell" || isShellCall(content, kind));
    this.unallowed = this.line?.commands ?? [];
    const names = this.unallowed.flatMap(({ words }) => words.slice(0, 1));
    const isKnown = !this.line?.hidesCommands && names.every(({ isLiteral }) => isLiteral);
    this.programs = isKnown ? new Set(names.map(programOf)) : undefined;
  }

  /** Undefined where it cannot be told. */
  test({ rule, kinds, condition, prefixes, programs }: Entry): boolean | undefined {
    const { line } = this;
    if (prefixes && !line) return this.fails(rule, "The content holds no shell line.");
    if (programs && !this.mayRun(programs)) return this.fails(rule, NO_COMMAND);
    let allows: readonly ShellCommand[] = [];
    let isSure = true;
    if (prefixes && line && rule.action === "allow") {
      allows = this.unallowed.filter((command) => prefixes.some((prefix) => beginsWith(command, prefix)));
      if (allows.length === 0) return this.fails(rule, NO_COMMAND);
      if (line.flaw) return this.fails(rule, `The line ${line.flaw}, so no list of commands allows it.`);
      const namesTool = kinds?.every((pieces) => pieces.at(-1) !== "");
      if (!this.isShellCall && !namesTool) return this.fails(rule, NO_SHELL_CALL);
    } else if (prefixes && line) {
      const results = this.unallowed.flatMap((command) => prefixes.map((prefix) => resembles(command, prefix)));
      isSure = results.includes("yes");
      const mayMatch = isSure || line.hidesCommands || results.includes("maybe");
      if (!mayMatch) return this.fails(rule, NO_COMMAND);
    }
    try {
      if (condition && !condition.holds(this.scope, this.converted)) return this.fails(rule, "Its condition is false.");
    } catch (error) {
      return this.doubt(rule, messageOf(error));
    }
    if (!isSure) return this.doubt(rule, "The line may run one of its commands.");
    if (allows.length > 0) {
      this.unallowed = this.unallowed.filter((command) => !allows.includes(command));
      const other = this.unallowed[0]?.words[0]?.text;
      if (other !== undefined) return this.fails(rule, `It allows part of the line, but not "${other}".`);
    }
    this.explain?.(rule, "It matches.");
    return true;
  }

  /** After an `allow` that was not followed, a later `ask` rule is tested against the whole line. */
  forgetAllowed(): void {
    this.unallowed = this.line?.commands ?? [];
  }

  private mayRun(programs: readonly string[]): boolean {
    for (const program of programs) if (this.programs?.has(program) ?? true) return true;
    return false;
  }

  private fails(rule: NamedRule, why: string): false {
    this.explain?.(rule, why);
    return false;
  }

  private doubt(rule: NamedRule, why: string): undefined {
    this.explain?.(rule, `${why} So the question goes to people.`);
    this.doubts.push(rule);
    return undefined;
  }
}
