import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import fc from "fast-check";
import { describe, expect, it, onTestFinished } from "vitest";
import { parseExactJson } from "../../src/base/exact-json.js";
import { splitMessages } from "../../src/formats/chatdev/schedule/split.js";
import { agent, defineFlow } from "../../src/index.js";
import { createMcpServer } from "../../src/integrations/mcp/index.js";
import { serveHub } from "../server/support.js";
import { openHub } from "../support/hubs.js";
import { modelWriting } from "./ran-support.js";

const CHANGED_BY_PARSING = [
  "9007199254740993",
  "-9007199254740993",
  "9007199254740993.0",
  "9.007199254740993e15",
  "1.000000000000000001",
  "1000000000000000000001",
  "1e999",
  "1e-999",
];

describe("JSON text", () => {
  it.each(CHANGED_BY_PARSING)("is refused with the number %s, which is fine as text", (number) => {
    expect(() => parseExactJson(`{"a": ["\\\\", ${number}]}`)).toThrow(/cannot be kept exactly/);
    expect(parseExactJson(`["\\"${number}"]`)).toEqual([`"${number}`]);
  });

  it.each([
    "12.50",
    "1E3",
    "-0.0",
    "0e999",
    "9007199254740992",
    "0.10000000000000001",
    "6.02e23",
    "1.5000000000000000000",
  ])("is read with the number %s", (number) => expect(parseExactJson(number)).toBe(Number(number)));

  it("is refused with a field given twice, however it is spelt", () => {
    expect(() => parseExactJson('{"amount": 5, "b": {}, "\\u0061mount" : 900}')).toThrow('"amount" is given twice');
    expect(parseExactJson('[{"a": "a", "b": {"a": 1}}, {"a": ["a", "a"]}]')).toHaveLength(2);
  });

  it("is always read as JavaScript wrote it", () => {
    const same = (value) => {
      expect(parseExactJson(JSON.stringify(value))).toEqual(JSON.parse(JSON.stringify(value)));
    };
    fc.assert(fc.property(fc.jsonValue(), same), { seed: 1, numRuns: 500 });
  });

  it("keeps every digit of a whole number, or is refused", () => {
    const isKeptOrRefused = (whole: bigint) => {
      try {
        return JSON.stringify(parseExactJson(String(whole))) === String(whole);
      } catch {
        return whole >= 2n ** 53n;
      }
    };
    fc.assert(fc.property(fc.bigInt({ min: 0n, max: 2n ** 72n }), isKeptOrRefused), { seed: 1, numRuns: 500 });
  });
});

describe("our agent", () => {
  async function call(text: string, approval: boolean) {
    const ran = [];
    const model = modelWriting(text);
    const hub = await openHub({ model });
    const tools = [{ name: "refund", approval, execute: (args) => ran.push(args) }];
    const run = await hub.start(defineFlow("shop").start("help", agent({ input: "Refund me", tools })));
    return { run, ran, told: model.requests.at(-1).text };
  }

  it.each([
    ...CHANGED_BY_PARSING.map((number) => [`{"id": ${number}}`, "kept exactly"]),
    // As it arrives from a provider that has parsed the model's text and written it again.
    ['{"id": 9007199254740992}', "kept exactly"],
    ['{"id": 1, "id": 2}', "given twice"],
  ])("is told that %s did not run, and nobody is asked", async (text, reason) => {
    for (const approval of [true, false]) {
      const { run, ran, told } = await call(text, approval);
      expect([run.status, ran]).toEqual(["completed", []]);
      expect(told).toContain(reason);
    }
  });

  it("runs a call whose numbers are exact", async () => {
    const { ran } = await call('{"id": 9007199254740991, "text": "9007199254740993", "atoms": 6.02e23}', false);
    expect(ran).toEqual([{ id: 9007199254740991, text: "9007199254740993", atoms: 6.02e23 }]);
  });
});

it.each([...CHANGED_BY_PARSING, '1, "id": 2'])("HTTP refuses %s, as content and as an edit", async (written) => {
  const hub = await openHub();
  const { url, as } = await serveHub(hub);
  const headers = { authorization: `Bearer ${(await as("p1", "admin")).token}`, "content-type": "application/json" };
  const post = async (path, body) => (await fetch(`${url}/v1/${path}`, { method: "POST", headers, body })).status;
  const { id } = await hub.ask({ message: "Pay?", content: { id: 5 }, outcomes: ["approved", "rejected"] });
  expect(await post("questions", `{"message": "Pay?", "content": {"id": ${written}}}`)).toBe(400);
  expect(await post(`questions/${id}/answers`, `{"outcome": "approved", "edited": {"id": ${written}}}`)).toBe(400);
  expect(await post(`questions/${id}/answers`, '{"outcome": "approved", "edited": {"id": 6}}')).toBe(200);
});

it("the MCP server refuses content whose digits its transport may have changed", async () => {
  const hub = await openHub();
  const [ours, theirs] = InMemoryTransport.createLinkedPair();
  const client = new Client({ name: "test", version: "1" });
  await Promise.all([createMcpServer(hub).connect(theirs), client.connect(ours)]);
  onTestFinished(() => client.close());
  const content = JSON.parse('{"id": 9007199254740993}');
  const result = await client.callTool({ name: "ask_human", arguments: { message: "Pay?", content, wait: 0 } });
  expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining("kept exactly") }] });
  expect((await hub.questions.list()).items).toEqual([]);
});

it("a ChatDev edge that splits JSON keeps long whole numbers, as Python does", () => {
  const text = '{"pay": [{"id": 9007199254740993, "note": "9007199254740993"}, -12345678901234567890123]}';
  const units = splitMessages({ type: "json_path", path: ["pay"] }, [{ role: "user", text, source: "a" }]);
  expect(units.map((unit) => unit.text)).toEqual([
    '{"id": 9007199254740993, "note": "9007199254740993"}',
    "-12345678901234567890123",
  ]);
});
