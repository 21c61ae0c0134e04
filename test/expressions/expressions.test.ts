import { describe, expect, test } from "vitest";
import { compileExpression } from "../../src/expressions/expression.js";
import { compileTemplate } from "../../src/expressions/template.js";

const declarations = {
  roots: ["state", "outputs"],
  keys: { outputs: ["draft"] },
  used: new Set<string>(),
  decimals: new Set(["state.price"]),
  hasAgents: false,
};
const state = { n: 7, f: 2.5, price: 10, s: "hello", z: null, ok: true, l: [1, 2, 3], m: { a: 1, b: ["é"] } };
const evaluate = (source) => compileExpression(source, declarations).evaluate({ state, outputs: {} });
const render = (text) => compileTemplate(text, declarations)({ state, outputs: {} });

describe("CEL", () => {
  test.each([
    ["state.n + 1", 8],
    ["state.n / 2", 3],
    ["-7 / 2", -3],
    ["-state.n % 2", -1],
    ["(state.n + 1) * 2 - 10 - 1", 5],
    ["1.5 * state.n", 10.5],
    ["state.f * 2", 5],
    ["state.price / 4", 2.5],
    ["double(state.n) / 2.0", 3.5],
    ["state.n == 7.0 && state.s != null && state.z == null", true],
    ["state.n > 1 ? 'a' : null", "a"],
    ["state.n < 1 ? 1 : 'b'", "b"],
    ["[1] + ['a', null]", [1, "a", null]],
    ["{'a': state.n, 'constructor': [1.5]}", { a: 7, constructor: [1.5] }],
    ["{'a': 1}.a + {'b': 2}['b'] + size({})", 3],
    ["state.m == {'a': 1, 'b': ['é']}", true],
    ["'#' + string(state.n)", "#7"],
    ["size(state.l) + state.s.size() + size('é😀')", 10],
    ["[state.l[0], state.l[-1], state['n']]", [1, 3, 7]],
    ["state.l.filter(x, x > 1).map(x, x > 2 ? 'big' : x)", [2, "big"]],
    ["state.l.exists_one(state, state == 1) && state.l.all(x, x > 0)", true],
    ["state.m.map(key, key)", ["a", "b"]],
    [
      "[has(state.z), has(state.m.a), has(state.none.deeper), has(state.z.a), has(outputs.draft)]",
      [true, true, false, false, false],
    ],
    ["'a' in state.m && 2 in state.l && !('n' in state.m) && 'n' in state", true],
    ["state.s.matches('(?i)^HE') && matches(state.s, 'o$') && contains(state.s, 'ell')", true],
    [
      "[state.l.contains(2), state.l.contains('2'), state.m.contains('a'), contains(state.m, 'z')]",
      [true, false, true, false],
    ],
    [
      "'at ' + string(timestamp('2026-01-01T00:00:00Z')) + ' for ' + string(duration('1m'))",
      "at 2026-01-01T00:00:00Z for 60s",
    ],
    ["int(timestamp('1970-01-01T00:01:00Z'))", 60],
    ["[state.l.min(), state.l.max()]", [1, 3]],
    ["timestamp('2026-01-01T00:00:00Z') + duration('1h')", "2026-01-01T01:00:00Z"],
    ["[duration('90s'), b'ab', 1u + 2u, 0x10, r'\\n', '''a'b''']", ["90s", "YWI=", 3, 16, "\\n", "a'b"]],
    ["type(state.n) == int && type(state.f) == double", true],
    ["state.none || true // either side may settle it", true],
  ])("%s", (source, expected) => expect(evaluate(source)).toEqual(expected));

  test.each([
    ["state.prise", /No such key: prise. Did you mean "price"/],
    ["state.topic", /--input topic=/],
    ["state.s + state.n", /string \+ int.*string\(\)/],
    ["state.s ? 1 : 2", /must be bool/],
    ["!state.z", /no such overload/],
    ["state.n / 0", /division by zero/],
    ["state.f / 0.0", /Infinity/],
    ["state.l[-4]", /no item at index -4/],
    ["state.m.constructor", /No such key/],
    ["9007199254740993", /too large to keep exactly/],
  ])("%s fails when it runs", (source, message) => {
    expect(() => evaluate(source)).toThrow(
      expect.objectContaining({ code: "expression_failed", message: expect.stringMatching(message) }),
    );
  });

  test.each([
    ["state.n +", /Bad expression `state.n \+`/],
    ["stat.n", /Did you mean "state"/],
    ["hello", /put it in quotes/],
    ["outputs.drfat", /Did you mean "draft"/],
    ["has(outputs.drfat)", /Did you mean "draft"/],
    ["state.l.map(x, y)", /"y" is not known/],
    ["shout(state.s)", /shout/],
    ["1 + 'a'", /int \+ string/],
    [" ", /empty/],
    ["(".repeat(100_000), /Bad expression/],
  ])("a bad expression is refused when it is compiled (%#)", (source, message) => {
    expect(() => compileExpression(source, declarations)).toThrow(message);
  });
});

describe("interpolation", () => {
  test.each([
    ["n=${state.n} ok=${state.ok} m=${state.m} z=${state.z}.", 'n=7 ok=true m={"a": 1, "b": ["é"]} z=.'],
    ["${state.l}", [1, 2, 3]],
    [" ${ state.z }\n", null],
    ["${state.n}${state.n}", "77"],
    ["costs $9 {net}", "costs $9 {net}"],
    ['<${\'}\' + "\\"}"}>', '<}"}>'],
    ["${{'a': {'b': 1}}}", { a: { b: 1 } }],
    ["${'${'}HOME}", "${HOME}"],
  ])("%j", (text, expected) => expect(render(text)).toEqual(expected));

  test.each(["a ${}", "a ${state.n", "a ${'}"])("%j is refused", (text) => {
    expect(() => compileTemplate(text, declarations)).toThrow(/empty|not closed/);
  });

  test("a marker inside a value is text, and is not evaluated", () => {
    expect(compileTemplate("say ${state.s}", declarations)({ state: { s: "${1 + 1}" } })).toBe("say ${1 + 1}");
  });
});
