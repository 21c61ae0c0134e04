import { messageOf } from "../base/errors.js";

export interface PatternFlags {
  ignoreCase?: boolean;
  multiline?: boolean;
  dotAll?: boolean;
}

/** A Python regular expression in JavaScript's terms. Python's group N is the named group `gN`. */
export interface Pattern {
  written: string;
  regex: RegExp;
  groupCount: number;
  groupNames: ReadonlyMap<string, number>;
}

/** One character, or a set of them written as the inside of a class. */
type Member = { code: number } | { set: string; negated: boolean };

const CONTROLS: Record<string, number> = { a: 7, b: 8, f: 12, n: 10, r: 13, t: 9, v: 11 };
const ASCII_SETS: Record<string, string> = { d: "0-9", s: "\\t-\\r ", w: "A-Za-z0-9_" };
const UNICODE_SETS: Record<string, string> = { d: "\\p{Nd}", s: "\\p{White_Space}\\x1c-\\x1f", w: "\\p{L}\\p{N}_" };
/** No character past this one has another case. */
const LAST_CASED = 0x1e943;

/** Throws a SyntaxError, with a reason fit to show, where Python would refuse the pattern or we cannot run it. */
export function compilePattern(written: string, options: PatternFlags = {}): Pattern {
  return new PatternTranslator(written, options).compile();
}

class PatternTranslator {
  private at = 0;
  private groupCount = 0;
  private atomicCount = 0;
  private flags: string;
  private readonly groupNames = new Map<string, number>();
  /** JavaScript on Node 20 cannot ignore case for a part of a pattern, so such a pattern spells out both cases. */
  private readonly spellsOutCase: boolean;

  constructor(
    private readonly written: string,
    { ignoreCase, multiline, dotAll }: PatternFlags,
  ) {
    this.flags = `${ignoreCase ? "i" : ""}${multiline ? "m" : ""}${dotAll ? "s" : ""}`;
    this.spellsOutCase = /\(\?[amsux]*-?[msx]*i[-amsux]*:/.test(written);
  }

  compile(): Pattern {
    const body = this.alternatives();
    if (this.at < this.written.length) throw new SyntaxError('a ")" closes nothing');
    try {
      const regex = new RegExp(body, this.flags.includes("i") && !this.spellsOutCase ? "giu" : "gu");
      return { written: this.written, regex, groupCount: this.groupCount, groupNames: this.groupNames };
    } catch (error) {
      throw new SyntaxError(messageOf(error).split(": ").at(-1)?.toLowerCase());
    }
  }

  private take(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.at;
    const match = token.exec(this.written);
    if (match) this.at = token.lastIndex;
    return match;
  }

  private skipComments(): void {
    this.take(this.flags.includes("x") ? /(?:[ \t-\r]+|#[^\n]*|\(\?#[^)]*\))*/y : /(?:\(\?#[^)]*\))*/y);
  }

  private alternatives(): string {
    let body = "";
    for (this.skipComments(); this.at < this.written.length && this.written[this.at] !== ")"; this.skipComments()) {
      const global = this.take(/\(\?([aimsux]+)\)/y);
      if (global) this.flags += global[1];
      else body += this.take(/\|/y) ? "|" : this.repeated(this.atom());
    }
    return body;
  }

  private repeated(atom: string): string {
    this.skipComments();
    const count = this.take(/([*+?]|\{\d+\}|\{\d*,\d*\})([?+]?)/y);
    if (!count) return atom;
    const repeated = atom + count[1]?.replace("{,", "{0,");
    return count[2] === "+" ? this.atomic(repeated) : repeated + count[2];
  }

  /** A lookahead never gives back what it took, which is all that an atomic group is. */
  private atomic(body: string): string {
    const name = `a${++this.atomicCount}`;
    return `(?:(?=(?<${name}>${body}))\\k<${name}>)`;
  }

  private atom(): string {
    if (this.take(/[*+?]|\{\d+\}|\{\d*,\d*\}/y)) throw new SyntaxError("a repeat has nothing to repeat");
    if (this.take(/\(/y)) return this.group();
    if (this.take(/\[/y)) return this.characterClass();
    if (this.take(/\./y)) return this.flags.includes("s") ? "[^]" : "[^\\n]";
    if (this.take(/\^/y)) return this.flags.includes("m") ? "(?:^|(?<=\\n))" : "^";
    if (this.take(/\$/y)) return this.flags.includes("m") ? "(?=\\n|$)" : "(?=\\n?$)";
    if (this.take(/\\A/y)) return "^";
    if (this.take(/\\[Zz]/y)) return "$";
    const word = `[${this.sets().w}]`;
    if (this.take(/\\b/y)) return `(?:(?<=${word})(?!${word})|(?<!${word})(?=${word}))`;
    if (this.take(/\\B/y)) return `(?:(?<=${word})(?=${word})|(?<!${word})(?!${word}))`;
    const reference = this.take(/\\(?![0-7]{3})([1-9]\d?)/y);
    if (reference) return this.backReference(Number(reference[1]));
    const member = this.member();
    if ("set" in member) return `[${member.negated ? "^" : ""}${member.set}]`;
    return this.foldsByHand() ? `[${this.range(member.code, member.code)}]` : escaped(member.code);
  }

  private backReference(group: number | undefined): string {
    if (group === undefined || group > this.groupCount) throw new SyntaxError("it refers to a group that is not there");
    return `\\k<g${group}>`;
  }

  private group(): string {
    const reference = this.take(/\?P=([^)]*)\)/y);
    if (reference) return this.backReference(this.groupNames.get(reference[1] ?? ""));
    if (this.take(/\?>/y)) return this.atomic(this.groupBody());
    const look = this.take(/\?<?[=!]/y);
    if (look) return `(?:(${look[0]}${this.groupBody()}))`;
    const scoped = this.take(/\?([aimsux]*)(?:-([imsx]+))?:/y);
    if (scoped) {
      const outer = this.flags;
      this.flags = [...(outer + scoped[1])].filter((flag) => !scoped[2]?.includes(flag)).join("");
      const body = this.groupBody();
      this.flags = outer;
      return `(?:${body})`;
    }
    if (this.take(/\?\(/y)) throw new SyntaxError("conditional groups are not supported");
    const name = this.take(/\?P?<([\p{L}_][\p{L}\p{N}_]*)>/uy)?.[1];
    if (name === undefined && this.take(/\?/y)) throw new SyntaxError('what follows "(?" is not a kind of group');
    const group = ++this.groupCount;
    if (name !== undefined) {
      if (this.groupNames.has(name)) throw new SyntaxError(`two groups are named "${name}"`);
      this.groupNames.set(name, group);
    }
    return `(?<g${group}>${this.groupBody()})`;
  }

  private groupBody(): string {
    const body = this.alternatives();
    if (!this.take(/\)/y)) throw new SyntaxError('a "(" is never closed');
    return body;
  }

  private characterClass(): string {
    const negated = this.take(/\^/y) !== null;
    let within = "";
    const outside: string[] = [];
    do {
      if (this.at >= this.written.length) throw new SyntaxError('a "[" is never closed');
      const first = this.member();
      const last = this.take(/-(?=[^\]])/y) ? this.member() : first;
      if ("code" in first && "code" in last && first.code <= last.code) within += this.range(first.code, last.code);
      else if ("code" in first || last !== first) throw new SyntaxError("a range of characters is not valid");
      else if (first.negated) outside.push(first.set);
      else within += first.set;
    } while (!this.take(/\]/y));
    if (outside.length === 0) return `[${negated ? "^" : ""}${within}]`;
    // The common `[\s\S]` stays a plain class, which a long text cannot overflow the stack with.
    if (outside.includes(within)) return negated ? "[]" : "[^]";
    return `(?:(?${negated ? "!" : "="}[${within}]|${outside.map((set) => `[^${set}]`).join("|")})[^])`;
  }

  private member(): Member {
    if (!this.take(/\\/y)) return { code: this.take(/./suy)?.[0].codePointAt(0) ?? 0 };
    const number = this.take(/x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|([0-7]{1,3})/y);
    if (number) return { code: Number.parseInt(number.slice(1).join(""), number[4] ? 8 : 16) };
    const letter = this.take(/./suy)?.[0];
    if (letter === undefined) throw new SyntaxError("it ends in a backslash");
    const set = this.sets()[letter.toLowerCase()];
    if (set) return { set, negated: letter !== letter.toLowerCase() };
    if (letter === "N") throw new SyntaxError("\\N{name} is not supported, so write the character itself");
    if (/[a-zA-Z\d]/.test(letter) && !CONTROLS[letter]) throw new SyntaxError(`\\${letter} is not an escape`);
    return { code: CONTROLS[letter] ?? letter.codePointAt(0) ?? 0 };
  }

  private sets(): Record<string, string> {
    return this.flags.includes("a") ? ASCII_SETS : UNICODE_SETS;
  }

  private foldsByHand(): boolean {
    return this.spellsOutCase && this.flags.includes("i");
  }

  private range(first: number, last: number): string {
    let range = first === last ? escaped(first) : `${escaped(first)}-${escaped(last)}`;
    if (!this.foldsByHand()) return range;
    for (let code = first; code <= Math.min(last, LAST_CASED); code++) {
      const letter = String.fromCodePoint(code);
      for (const other of [letter.toLowerCase(), letter.toUpperCase()]) {
        if (other !== letter && [...other].length === 1) range += other;
      }
    }
    return range;
  }
}

function escaped(code: number): string {
  return `\\u{${code.toString(16)}}`;
}
