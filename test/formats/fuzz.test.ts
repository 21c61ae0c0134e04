import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { decodeText } from "../../src/base/decode-text.js";
import { isHandraiseError } from "../../src/base/errors.js";
import { parseDocument } from "../../src/documents/parse.js";
import { compileExpression } from "../../src/expressions/expression.js";
import { compileTemplate } from "../../src/expressions/template.js";
import { hideSecrets, restoreSecrets } from "../../src/formats/files/secrets.js";

const seeded = { seed: 20_260_101, numRuns: 400 };
const soupOf = (pieces: string[]) =>
  fc.array(fc.constantFrom(...pieces), { maxLength: 24 }).map((list) => list.join(""));
const declarations = {
  roots: ["state"],
  keys: {},
  used: new Set<string>(),
  decimals: new Set<string>(),
  hasAgents: false,
};
const plain = (value) => JSON.parse(JSON.stringify(value));
const data = fc
  .jsonValue({ maxDepth: 3 })
  .map(plain)
  .filter((value) => !/\d{16}/.test(JSON.stringify(value)));

/** The value, or undefined for a refusal. Anything but a coded error is a crash. */
function orRefused(work) {
  try {
    return work();
  } catch (error) {
    if (!isHandraiseError(error)) throw error;
    return undefined;
  }
}

test("any text reads back from each Unicode encoding", () => {
  const text = fc.string({ unit: "grapheme" }).map((body) => `name: ${body.replace(/[\r\0]/g, "")}`);
  fc.assert(
    fc.property(text, (clean) => {
      const marked = `\ufeff${clean.replaceAll("\n", "\r\n")}`;
      const saved = [Buffer.from(clean), Buffer.from(marked), Buffer.from(marked, "utf16le")];
      for (const bytes of [...saved, Buffer.from(marked, "utf16le").swap16()]) expect(decodeText(bytes)).toBe(clean);
    }),
    seeded,
  );
});

test("any data reads back from YAML and from JSON", () => {
  fc.assert(
    fc.property(data, (value) => {
      expect(parseDocument(stringify(value), "f.yaml").value).toEqual(value);
      expect(parseDocument(JSON.stringify(value, null, "\t"), "f.json").value).toEqual(value);
    }),
    seeded,
  );
});

test("broken YAML and JSON are refused with a code, or give JSON data", () => {
  const pieces = ["a", ": ", "\n", "  ", "- ", "[", "]", "{", "}", ",", "&x ", "*x", "<<", '"', "'", "|", "#", "? "];
  const soup = soupOf([...pieces, "!!int ", "---\n", "1e999", "0x_", "\\", "/*", "//", "%YAML 1.1\n", "\t"]);
  fc.assert(
    fc.property(soup, fc.constantFrom("f.yaml", "f.json"), (text, file) => {
      const document = orRefused(() => parseDocument(text, file, { version: "1.1" }));
      if (document) expect(plain(document.value)).toEqual(document.value);
    }),
    { ...seeded, numRuns: 2000 },
  );
});

test("hiding secrets loses nothing", () => {
  const text = soupOf([
    "\0",
    "://",
    "u:p",
    "@",
    "?token=",
    "sk-",
    "0123456789abcdef",
    "${K}",
    " ",
    "Bearer ",
    "--token",
  ]);
  const key = fc.constantFrom("api_key", "id", "name", "vars", "env", "K", "a", "a.K");
  const { tree } = fc.letrec((tie) => ({
    tree: fc.oneof({ maxDepth: 3 }, text, fc.array(tie("tree"), { maxLength: 3 }), fc.dictionary(key, tie("tree"))),
  }));
  fc.assert(
    fc.property(tree.map(plain), (value) => {
      const hidden = hideSecrets(value);
      expect(JSON.stringify(hidden)).not.toMatch(/"[^"]*(?<![\w-])sk-0123456789abcdef/);
      expect(restoreSecrets(hidden, () => value, expect.unreachable)).toEqual(value);
    }),
    seeded,
  );
});

test("broken expressions and templates are refused with a code", () => {
  const soup = soupOf([
    "${",
    "}",
    "{",
    "'",
    '"',
    "\\",
    "r",
    "state",
    ".n",
    "[",
    "]",
    "(",
    ")",
    "-",
    "1",
    "?",
    ":",
    "has",
    ".map",
    ",",
  ]);
  let compiled = 0;
  fc.assert(
    fc.property(soup, (text) => {
      for (const template of [text, `\${${text}}`]) {
        const render = orRefused(() => compileTemplate(template, declarations));
        if (render && orRefused(() => render({ state: { n: 1 } })) !== undefined) compiled++;
      }
    }),
    { ...seeded, numRuns: 2000 },
  );
  expect(compiled).toBeGreaterThan(100);
});

test("integer arithmetic keeps its precedence and truncates", () => {
  const operand = fc.integer({ min: -9, max: 9 }).filter(Boolean);
  const chain = fc.array(fc.tuple(fc.constantFrom("+", "-", "*", "/", "%"), operand), { maxLength: 8 });
  fc.assert(
    fc.property(operand, chain, (first, rest) => {
      const terms = [BigInt(first)];
      for (const [operator, number] of rest) {
        const value = BigInt(number);
        if (operator === "+" || operator === "-") terms.push(operator === "+" ? value : -value);
        else {
          const last = terms.pop();
          terms.push(operator === "*" ? last * value : operator === "/" ? last / value : last % value);
        }
      }
      const expression = compileExpression(`state.n ${rest.flat().join(" ")}`, declarations);
      expect(expression.evaluate({ state: { n: first } })).toBe(Number(terms.reduce((a, b) => a + b)));
    }),
    seeded,
  );
});
