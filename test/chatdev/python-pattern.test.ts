import { spawnSync } from "node:child_process";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { findAll, groupNumber } from "../../src/expressions/pattern-matching.js";
import { compilePattern } from "../../src/expressions/python-pattern.js";
import { needsPython } from "../support/python.js";

const matches = (pattern: string, text: string, group = 0) => findAll(compilePattern(pattern), text, group);

const CASES: [pattern: string, text: string, found: string[]][] = [
  ["(?s)a.b", "a\nb", ["a\nb"]],
  ["a.b", "a\nb a\rb", ["a\rb"]],
  ["(?i)straße", "STRAßE", ["STRAßE"]],
  ["done$", "done\n", ["done"]],
  ["done\\Z", "done\n", []],
  ["(?m)^\\w+$", "one\ntwo\r\n", ["one"]],
  ["(?m)\\Aa", "a\na", ["a"]],
  ["\\w+", "naïve 春天_1", ["naïve", "春天_1"]],
  ["(?a)\\w+", "naïve", ["na", "ve"]],
  ["\\bé\\b", "café é", ["é"]],
  ["\\d+", "4 ٤٢", ["4", "٤٢"]],
  ["(?P<q>['\"]).*?(?P=q)", `"it's" 'x'`, [`"it's"`, "'x'"]],
  ["(a)(?>b+)(c)\\2", "abbcc", ["abbcc"]],
  ["a++a", "aaa", []],
  ["a{,2}", "aaa", ["aa", "a", ""]],
  ["{x}|a{b|]", "{x} a{b ]", ["{x}", "a{b", "]"]],
  ["[]a-]+", "a]-b", ["a]-"]],
  ["[^\\W\\d]+", "ab1_c", ["ab", "_c"]],
  ["[\\s\\S]+", "a\nb", ["a\nb"]],
  ["\\<\\-\\ \\#\\101\\x42", "<- #AB", ["<- #AB"]],
  ["(?x) a \\ b # note\n [ ]c +", "a b cc", ["a b cc"]],
  ["(?i:o[j-l])AY", "OKAY okAY okay", ["OKAY", "okAY"]],
  ["(?i)a(?-i:b)", "Ab AB", ["Ab"]],
  ["a(?#note)+", "aa", ["aa"]],
  ["(?<=\\$)\\d+(?!%)", "$12", ["12"]],
  [".", "😀", ["😀"]],
];

describe("Python's regular expressions", () => {
  test.each(CASES)("%s", (pattern, text, found) => {
    expect(matches(pattern, text)).toEqual(found);
  });

  test("groups go by name or number", () => {
    const pattern = compilePattern("(?>x)(?P<key>\\w)=(\\d)?");
    expect(["key", "2", "3", "value"].map((group) => groupNumber(pattern, group))).toEqual([
      1,
      2,
      undefined,
      undefined,
    ]);
    expect(findAll(pattern, "xa=1 xb=", 2)).toEqual(["1", undefined]);
  });

  test.each([
    ["(a", "never closed"],
    ["a)", "closes nothing"],
    ["[a", "never closed"],
    ["*a", "nothing to repeat"],
    ["[z-a]", "range"],
    ["\\q", "not an escape"],
    ["(?P=n)", "not there"],
    ["(a)(?(1)b|c)", "conditional groups"],
  ])("%s is refused", (pattern, reason) => {
    expect(() => compilePattern(pattern)).toThrow(reason);
  });

  test("a pattern that backtracks without end is stopped", { timeout: 30_000 }, () => {
    expect(() => matches("(a+)+$", `${"a".repeat(60)}!`)).toThrow("backtracks too much");
  });

  test("Python finds the same, for the cases above and for generated ones", (context) => {
    needsPython(context);
    const atom = fc.constantFrom(
      ...String.raw`a B é . \w \W \s \d [a-c] [^a\s] [\S,] (?i:b) (a|B) (?>a+) \n`.split(" "),
    );
    const piece = fc
      .tuple(atom, fc.constantFrom("", "", "+", "*", "?", "+?", "{,2}", "++"))
      .map((parts) => parts.join(""));
    const anchor = fc.constantFrom("", "", "^", "$", "\\b", "\\Z");
    const pattern = fc
      .tuple(fc.constantFrom("", "(?i)", "(?s)", "(?m)"), anchor, atom, fc.array(piece, { maxLength: 3 }), anchor)
      .map((parts) => parts.flat().join(""));
    const text = fc.string({ unit: fc.constantFrom(..."aabBéÉ1 ,\n\r"), maxLength: 12 });
    const pairs = [
      ...CASES.map(([p, t]) => [p, t] as const),
      ...fc.sample(fc.tuple(pattern, text), { seed: 5, numRuns: 400 }),
    ];
    const script =
      "import json,re,sys;print(json.dumps([[m[0] for m in re.finditer(p,t)] for p,t in json.load(sys.stdin)]))";
    const python = spawnSync("python3", ["-X", "utf8", "-c", script], {
      input: JSON.stringify(pairs),
      encoding: "utf8",
    });
    expect(python.stderr).toBe("");
    const expected = JSON.parse(python.stdout);
    expect(pairs.map(([p, t]) => [p, t, matches(p, t)])).toEqual(pairs.map((pair, at) => [...pair, expected[at]]));
  });
});
