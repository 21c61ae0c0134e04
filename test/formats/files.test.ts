import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { decodeText } from "../../src/base/decode-text.js";
import { parseDocument, readDocument } from "../../src/documents/parse.js";
import { Problems } from "../../src/documents/problems.js";
import { FlowFiles } from "../../src/formats/files/flow-files.js";
import { folderWith } from "../support/folder.js";

const parse = (text, options = {}) => parseDocument(text, "f.yaml", options);
const coded = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) });

describe("text as people save it", () => {
  const text = "name: café – 5 €\nnext: 1\n";
  const utf16 = Buffer.from(text, "utf16le");
  test.each([
    ["UTF-8 with a mark", Buffer.from(`\ufeff${text}`)],
    ["CRLF", Buffer.from(text.replaceAll("\n", "\r\n"))],
    ["CR", Buffer.from(text.replaceAll("\n", "\r"))],
    ["UTF-16 LE with a mark", Buffer.from(`\ufeff${text}`, "utf16le")],
    ["UTF-16 BE with a mark", Buffer.from(`\ufeff${text}`, "utf16le").swap16()],
    ["UTF-16 LE", utf16],
    ["UTF-16 BE", Buffer.from(utf16).swap16()],
    ["Windows-1252", Buffer.from("name: caf\xe9 \x96 5 \x80\nnext: 1\n", "latin1")],
  ])("%s", (_name, bytes) => expect(decodeText(bytes)).toBe(text));

  test.each(["José García", "Zoë", "Jürgen Größe", "João Conceição", "Søren Ågård", "£5", "20°C"])(
    "a short file with %s, in Windows-1252 and in UTF-16 without a mark",
    (name) => {
      const roster = `id,name\np1,${name}\n`;
      for (const encoding of ["latin1", "utf16le"] as const)
        expect(decodeText(Buffer.from(roster, encoding))).toBe(roster);
    },
  );

  test("GBK", () => {
    expect(decodeText(Buffer.from("d6d0cec4", "hex"))).toBe("中文");
    expect(decodeText(Buffer.from("id,name\r\np1,\xd6\xd0\xce\xc4\r\n", "latin1"))).toBe("id,name\np1,中文\n");
  });

  test.each(["utf8", "latin1"] as const)("the first accent may come late in a long file: %s", (encoding) => {
    const roster = `${"p1,Desk One\n".repeat(30_000)}p2,José García\n`;
    expect(decodeText(Buffer.from(roster, encoding)).slice(-12)).toBe("José García\n");
  });

  test("a missing file, a folder, a binary file and a huge file are each named", () => {
    const { folder, path } = folderWith({ "a.png": Buffer.from([0x89, 0, 0, 0, 0, 1]), big: "#".repeat(2 ** 21 + 1) });
    expect(() => readDocument(path("none"))).toThrow(coded("invalid_flow", /no such file/));
    expect(() => readDocument(folder)).toThrow(/is a folder/);
    expect(() => readDocument(path("a.png"))).toThrow(/not a text file/);
    expect(() => readDocument(path("big"))).toThrow(coded("too_large", /2 MB/));
  });
});

describe("parsing", () => {
  const scalars = "[yes, off, y, n, 010, 1_000, 1e3, 1.0, ~, 2026-01-02, '1', !!str 2]";

  test("YAML 1.1 is read as PyYAML reads it", () => {
    expect(parse(scalars, { version: "1.1" }).value).toEqual(
      JSON.parse('[true, false, "y", "n", 8, 1000, "1e3", 1, null, "2026-01-02", "1", "2"]'),
    );
    expect(parse("on: yes\nprice: 1.0", { version: "1.1" }).spellings).toEqual({ '["on"]': "yes", '["price"]': "1.0" });
  });

  test("YAML 1.2 is the default", () => {
    expect(parse(scalars).value).toEqual(["yes", "off", "y", "n", 10, "1_000", 1000, 1, null, "2026-01-02", "1", "2"]);
  });

  test("JSON may have tabs, comments and a last comma", () => {
    const text = '{\n\t// note\n\t"a": "http://x/*\\"", /* b */\n\t"n": 1e3,\n}';
    expect(parseDocument(text, "f.json", { version: "1.1" }).value).toEqual({ a: 'http://x/*"', n: 1000 });
  });

  test("merge keys give way to written keys, and keep their lines", () => {
    const document = parse("base: &b\n  x: 1\n  y: 2\nuse:\n  y: 3\n  <<: *b\n");
    expect(document.value.use).toEqual({ x: 1, y: 3 });
    expect(document.positionOf(["use", "x"])).toEqual({ line: 2, column: 3 });
    expect(document.positionOf(["use", "absent"])).toEqual({ line: 4, column: 1 });
  });

  test("__proto__ is an ordinary key", () => {
    expect(Object.keys(parse("__proto__: {a: 1}").value)).toEqual(["__proto__"]);
  });

  test.each([
    ["a: 1\na: 2", /f.yaml:2:1: The key "a" appears twice/],
    ["a:\n\tb: 1", /2:1.*not tabs/],
    ["a:\n  b:\n\tc: 1\n\td: 2", /^2 problems:\n.*3:1.*not tabs\.\n.*4:1.*not tabs\.$/],
    ["```yaml\na: 1\n```", /1:1.*code fence/],
    ["a:\u00a01\nb: 2", /1:3.*no-break space/],
    ["a: &one 1\nb: *onr", /Did you mean "one"/],
    ["a: &a [*a]", /inside its own anchor/],
    ["a: 12345678901234567890", /cannot be kept exactly/],
    ["a: !!python/object x", /tags are not supported/],
    ["a: 1\n---\nb: 2", /second document/],
    ["a: x ? y : z", /contains ": " in quotes/],
  ])("refuses %j", (text, message) => expect(() => parse(text)).toThrow(coded("invalid_flow", message)));

  test("an alias bomb and deep nesting are refused by name", () => {
    const levels = Array.from({ length: 30 }, (_, n) => `l${n + 1}: &l${n + 1} [${`*l${n},`.repeat(9)}]`);
    expect(() => parse(`l0: &l0 lol\n${levels.join("\n")}`)).toThrow(coded("too_large", /aliases expanded/));
    expect(() => parse("[".repeat(1_000_000))).toThrow(coded("too_large", /100 levels/));
    expect(() => parse(`${"[".repeat(101)}${"]".repeat(101)}`)).toThrow(/100 levels/);
    expect(parse(`${"[".repeat(100)}1${"]".repeat(100)}`).value).toHaveLength(1);
  });

  test("problems come together, in line order", () => {
    const document = parse("a: 1\nlisen: 2\n");
    const problems = new Problems();
    problems.unknownKey(document, ["lisen"], ["listen"]);
    problems.add(document, ["a"], "Wrong.");
    expect(() => problems.throwIfAny()).toThrow(
      '2 problems:\n  f.yaml:1:1: a: Wrong.\n  f.yaml:2:1: lisen: Unknown key "lisen". Did you mean "listen"?',
    );
  });
});

describe("snapshots", () => {
  const snapshotOf = (file) => {
    const files = new FlowFiles();
    const { value } = files.read(file);
    return { value, snapshot: JSON.parse(JSON.stringify(files.snapshot())) };
  };

  test("a replay gives the data as it was, with the file gone", () => {
    const { path } = folderWith({ "f.yaml": 'a: [1, "x\\0y"]\napi_key: ${KEY}\nmax_tokens: 5' });
    const { value, snapshot } = snapshotOf(path("f.yaml"));
    rmSync(path("f.yaml"));
    const replay = new FlowFiles({ snapshot });
    expect(replay.read(path("f.yaml")).value).toEqual(value);
    expect([replay.exists(path("f.yaml")), replay.exists(path("g.yaml"))]).toEqual([true, false]);
  });

  test.each([
    "llm: {api_key: HUSH}",
    "llm: {apiKey: HUSH}",
    "a: 1 # api_key: HUSH",
    "headers: {Authorization: Basic HUSH, X-Auth: HUSH2}",
    "env: {STRIPE_KEY: HUSH}",
    "url: postgres://me:HUSH@db/x",
    "url: https://x.example/mcp?a=1&api_key=HUSH",
    "args: [--token, HUSH, --api-key=HUSH2]",
    "shared: &k HUSH-long-enough\nllm: {api_key: *k}",
    "vars: {K: HUSH}\nllm: {api_key: '${K}'}",
    "code: |\n  client = Client(api_key='HUSH-long-enough')",
    "note: use sk-HUSH0123456789abcdef here",
  ])("the secret in %j is left out, and taken from the file again", (text) => {
    const { path } = folderWith({ "f.yaml": text });
    const { value, snapshot } = snapshotOf(path("f.yaml"));
    expect(JSON.stringify(Object.values(snapshot))).not.toContain("HUSH");
    expect(new FlowFiles({ snapshot }).read(path("f.yaml")).value).toEqual(value);
  });

  test("a changed secret is picked up by its owner's id, and nothing else is", () => {
    const { path, write } = folderWith({ "f.yaml": "[{id: a, token: one, say: old}, {id: b, token: two}]" });
    const { snapshot } = snapshotOf(path("f.yaml"));
    write("f.yaml", "[{id: b, token: two}, {id: a, token: rotated, say: new}]");
    expect(new FlowFiles({ snapshot }).read(path("f.yaml")).value).toEqual([
      { id: "a", token: "rotated", say: "old" },
      { id: "b", token: "two" },
    ]);
    write("f.yaml", "[]");
    expect(() => new FlowFiles({ snapshot }).read(path("f.yaml"))).toThrow(coded("flow_unavailable", /at a.token/));
  });
});
