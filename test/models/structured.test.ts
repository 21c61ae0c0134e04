import { expect, it } from "vitest";
import { z } from "zod";
import { createEmbedder, similarity } from "../../src/models/embedder.js";
import { createModel } from "../../src/models/model.js";
import { generateValue } from "../../src/models/structured.js";
import { startModelServer } from "../support/model-server.js";

const shape = z.object({ total: z.number() });
const request = {
  messages: [{ role: "user" as const, content: "Add it up" }],
  schema: z.toJSONSchema(shape),
  parse: (value) => shape.parse(value),
};

it("asks for the schema and checks the answer", async () => {
  const server = await startModelServer([{ json: { total: 3 } }]);
  expect((await generateValue(createModel(server.model), request)).value).toEqual({ total: 3 });
  expect(server.requests[0].schema.properties).toEqual({ total: { type: "number" } });
});

it.each([
  ["refuses structured output", { status: 400 }, 1],
  ["answers in prose", "It is three.", 2],
  ["answers with the wrong type", { json: { total: "3" } }, 2],
  ["is cut off", { text: '{"total":1}', finish: "length" }, 2],
])("falls back to plain text when the server %s", async (_, first, calls) => {
  const server = await startModelServer([first, '<think>Hm</think>Here:\n```json\n{"total": 3}\n```']);
  const result = await generateValue(createModel(server.model), request);
  expect(result).toMatchObject({ value: { total: 3 }, usage: { calls } });
  expect(server.requests[1].schema).toBeUndefined();
  expect(server.requests[1].text).toContain('"total"');
});

it("fails when neither answer fits, and does not ask twice with a refused key", async () => {
  const server = await startModelServer(["Three", "Still three", { status: 401 }]);
  await expect(generateValue(createModel(server.model), request)).rejects.toThrow(/no usable answer/);
  await expect(generateValue(createModel(server.model), request)).rejects.toThrow(/Check its key/);
  expect(server.requests).toHaveLength(3);
});

it("embeds in batches, in order, to unit length", async () => {
  const server = await startModelServer();
  const texts = Array.from({ length: 100 }, (_, i) => (i === 99 ? "red fox red" : `filler ${i}`));
  const vectors = await createEmbedder(server.model).embed(["red fox", ...texts]);
  expect(server.requests).toHaveLength(2);
  expect(similarity(vectors[0], vectors[0])).toBeCloseTo(1);
  expect(similarity(vectors[0], vectors[100])).toBeGreaterThan(0.9);
});

it("refuses an embedding model that returns too few vectors", async () => {
  const broken = { provider: "p", modelId: "m", doEmbed: async () => ({ embeddings: [[1]] }) };
  await expect(createEmbedder(broken as never).embed(["a", "b"])).rejects.toThrow(/one vector for each text/);
});
