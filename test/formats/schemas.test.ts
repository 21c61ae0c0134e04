import { readdirSync, readFileSync } from "node:fs";
import { Ajv } from "ajv";
import addFormats from "ajv-formats";
import { expect, test } from "vitest";
import { z } from "zod";
import { settingsSchema } from "../../src/config/schema.js";
import { parseDocument, readDocument } from "../../src/documents/parse.js";
import { flowFileSchema } from "../../src/formats/crewai/schema/flow.js";
import { loadFlow } from "../../src/formats/load.js";
import { rulesFileSchema } from "../../src/rules/file-schema.js";
import { folderWith } from "../support/folder.js";

/** Each is compiled once, since that is slow. */
const validators = {};
const published = (name) =>
  (validators[name] ??= addFormats(new Ajv({ strict: false })).compile(
    JSON.parse(readFileSync(`schemas/${name}.schema.json`, "utf8")),
  ));

/** Wherever a setting is text, it may be a reference that only becomes valid once it is filled in. */
function allowReferences({ jsonSchema }) {
  if (!jsonSchema.pattern) return;
  jsonSchema.pattern = `\\$\\{|${jsonSchema.pattern}`;
  delete jsonSchema.format;
}

test.each([
  ["flow", "Handraise flow", flowFileSchema, undefined],
  ["rules", "Handraise rules", rulesFileSchema, undefined],
  ["settings", "Handraise settings", settingsSchema, allowReferences],
])("the published %s schema is the loader's own (vitest -u rewrites it)", async (name, title, schema, override) => {
  const json = { title, ...z.toJSONSchema(schema, { target: "draft-7", io: "input", override }) };
  await expect(`${JSON.stringify(json, null, 2)}\n`).toMatchFileSnapshot(`../../schemas/${name}.schema.json`);
});

test("the examples meet the published schemas", () => {
  const valid = published("flow");
  const files = readdirSync("examples/flow-files").filter((name) => name.endsWith(".yaml"));
  expect(files.filter((name) => valid(readDocument(`examples/flow-files/${name}`).value))).toEqual(files);
  expect(published("settings")(readDocument("examples/settings/handraise.yaml").value)).toBe(true);
  expect(published("settings")({ modle: "x" })).toBe(false);
});

test("an editor takes a reference where a setting has a fixed form", () => {
  const teams = (id) => ({ channels: [{ type: "teams", appId: id, tenantId: id, clientSecret: "s" }] });
  expect([teams("${ID}"), teams("no-guid")].map((settings) => published("settings")(settings))).toEqual([true, false]);
});

const ONE = "do: {call: expression, expr: '1'}";
test.each([
  [true, `a: {start: true, ${ONE}, description: null, persist: {enabled: true}}`],
  [true, `a: {start: true, ${ONE}}, b: {listen: {or: [a, {and: [a]}]}, ${ONE}, retry: {attempts: 2}}`],
  [true, `a: {start: true, ${ONE}, human_feedback: {message: m, emit: [x, {name: z, means: reject}], quorum: 2}}`],
  [true, "a: {start: true, do: {call: agent, with: {input: x, allow_delegation: false}}}"],
  [false, "a: {start: true, do: {call: agent, with: {input: x, allow_delegation: true}}}"],
  [false, "a: {start: true}"],
  [false, `a-b: {start: true, ${ONE}}`],
  [false, `a: {start: true, ${ONE}, lisen: a}`],
  [false, `a: {start: true, ${ONE}}, b: {listen: {or: [a], and: [a]}, ${ONE}}`],
  [false, `a: {start: true, ${ONE}, human_feedback: {emit: [x]}}`],
  [false, "a: {start: true, do: {call: each, in: '[]', do: []}}"],
])("an editor and the loader agree (%s): %s", async (isValid, methods) => {
  const text = `name: f\nmethods: {${methods}}`;
  expect(published("flow")(parseDocument(text, "f.yaml").value)).toBe(isValid);
  const loading = loadFlow(folderWith({ "f.yaml": text }).path("f.yaml"));
  expect(await loading.then(Boolean, (error) => error.code !== "invalid_flow")).toBe(isValid);
});
