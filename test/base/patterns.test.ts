import fc from "fast-check";
import { expect, it } from "vitest";
import { javaScriptMatcher } from "../../src/base/patterns.js";
import { validatorFor } from "../../src/base/schemas.js";
import { compileExpression } from "../../src/expressions/expression.js";
import { findAll, isFound } from "../../src/expressions/pattern-matching.js";
import { compilePattern } from "../../src/expressions/python-pattern.js";

const NAME = "Wolfeschlegelsteinhausenbergerdorff Senior José";
const WORDS = "^([A-Za-z]+ ?)+$";
const problems = async (schema, value) => (await validatorFor(schema))(value, "data");
const matches = (text, pattern) =>
  compileExpression("text.matches(pattern)", {
    ...{ roots: ["text", "pattern"], keys: {}, used: new Set(), decimals: new Set(), hasAgents: false },
  }).evaluate({ text, pattern });

it.each([
  ["é", "^\\p{L}$", true],
  ["é", "^\\pL$", true],
  ["abc", "^[[:alpha:]]+$", true],
  ["abc", "\\Aabc\\z", true],
  ["abc\n", "\\Aabc\\z", false],
  ["a.b", "^\\Qa.b\\E$", true],
  ["ABC", "(?i)^(?P<all>abc)$", true],
  ["a\nb]", "^a[^]+[b]\\]$", true],
  ["é", "\\u00e9", true],
  ["ab1", "(?i)^(?=.*\\d)AB", true],
  ["é1", "^(?=\\p{L})..$", true],
  ["aa", "^(a)\\1$", true],
  [NAME, WORDS, false],
])("in CEL, %j matches %s: %s", (text, pattern, expected) => {
  expect(matches(text, pattern)).toBe(expected);
});

it.each(["\\A(?=a)", "(?!b)[[:alpha:]]", "\\p{Nothing}"])(
  "in CEL, %s is refused, as neither engine can run it",
  (pattern) => {
    expect(() => matches("a", pattern)).toThrow(/failed: Invalid regular expression/);
  },
);

it("answers for a pattern that would backtrack, in a form and in a ChatDev workflow", async () => {
  const schema = { properties: { name: { pattern: WORDS }, code: { pattern: "^\\d+$" } } };
  expect(await problems(schema, { name: NAME, code: "12" })).toEqual([`data.name must match pattern "${WORDS}"`]);
  expect([NAME, "Ann Lee\n"].map((text) => isFound(compilePattern(WORDS), text))).toEqual([false, true]);
  expect(findAll(compilePattern("([A-Za-z]+ ?)+(!)"), `${NAME} no!`, 2)).toEqual(["!"]);
});

it("gives up on a slow pattern that looks ahead, and still checks the next value", async () => {
  const pattern = `(?=.)${WORDS}`;
  expect(await problems({ not: { pattern } }, NAME)).toEqual([expect.stringContaining("took too long")]);
  expect(await problems({ not: { pattern } }, "1")).toEqual([]);
  expect(() => matches(NAME, pattern)).toThrow(/took over 2 s/);
});

it("keeps JavaScript's meaning for a schema's patterns", () => {
  const atom = fc.constantFrom(
    ..."a é 😀 . \\s \\S \\w \\d \\b ^ $ [^a] [^] [\\s-] \\p{Lu} \\u00e9 (a|\\n)".split(" "),
  );
  const piece = fc.tuple(atom, fc.constantFrom("", "*", "+?", "{2}")).map(([one, count]) => `(?:${one})${count}`);
  const text = fc.string({ unit: fc.constantFrom(..."aAé😀1 \n\r\u00a0-"), maxLength: 5 });
  const agrees = (pieces, given) =>
    javaScriptMatcher(pieces.join("")).test(given) === new RegExp(pieces.join(""), "u").test(given);
  fc.assert(fc.property(fc.array(piece, { maxLength: 4 }), text, agrees), { seed: 1, numRuns: 500 });
});

it("takes every amount in cents as a multiple of 0.01, and nothing between them", async () => {
  const check = await validatorFor({ type: "number", multipleOf: 0.01 });
  const amounts = Array.from({ length: 5000 }, (_, cents) => Number(((cents - 1000) / 100).toFixed(2)));
  expect([...amounts, 1e21, 123456789012.07].filter((amount) => check(amount, "data").length > 0)).toEqual([]);
  for (const amount of [19.991, 1e-9, 0.010000001])
    expect(check(amount, "data")).toEqual(["data must be multiple of 0.01"]);
});

it("finds the one repeat among 50,000 objects, whatever the order of its fields", async () => {
  const items = Array.from({ length: 50_000 }, (_, id) => ({ id, tag: "x" }));
  expect(await problems({ uniqueItems: true }, [...items, 1, "1"])).toEqual([]);
  expect(await problems({ uniqueItems: true }, [...items, { tag: "x", id: 7 }])).toEqual([
    expect.stringContaining("7 and 50000"),
  ]);
});
