import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { expect, test } from "vitest";
import { listTables } from "../../src/store/catalog.js";
import { opened } from "../store/support.js";

const sources = readdirSync("src", { recursive: true, encoding: "utf8" })
  .filter((file) => file.endsWith(".ts"))
  .map((file) => ({
    file: file.replaceAll(sep, "/"),
    code: readFileSync(join("src", file), "utf8").replace(/^\s*(\/\/|\/?\*).*$/gm, ""),
  }));
const outsideStore = sources.filter(({ file }) => !file.startsWith("store/"));

/** These own no table, and only read. */
const READERS = ["questions/list-questions.ts", "questions/question-queries.ts"];
const SERVICES = /^(store|questions|delivery|runs|people|learning|rules)\/|^(agents|formats)\/.*-table\.ts$/;

const found = (code: string, pattern: RegExp) => [...code.matchAll(pattern)].map(([, name]) => name);
const ownedBy = (code: string) => found(code, /\btable\(db, "(\w+)"\)/g);
const filesWith = (pattern: RegExp) => outsideStore.filter(({ code }) => pattern.test(code)).map(({ file }) => file);

test("each table of a store has exactly one owner", async () => {
  const tables = (await listTables(await opened(":memory:"))).map(({ name }) => name);
  expect(sources.flatMap(({ code }) => ownedBy(code)).sort()).toEqual(tables.sort());
});

test("only its owner changes a table", () => {
  const strays = outsideStore.flatMap(({ file, code }) =>
    found(code, /\.(?:insertInto|replaceInto|mergeInto|updateTable|deleteFrom)\(\s*"?([^")]*)/g)
      .filter((name) => !ownedBy(code).includes(name))
      .map((name) => `${file} changes ${name}`),
  );
  expect(strays).toEqual([]);
});

test("queries are built only by owners, and none of them is above the services", () => {
  const owners = outsideStore.filter(({ code }) => ownedBy(code).length > 0).map(({ file }) => file);
  const builders = filesWith(/"kysely"|store\/(query|table|compile)\.js"/);
  expect(builders.sort()).toEqual([...owners, ...READERS].sort());
  expect(builders.filter((file) => !SERVICES.test(file))).toEqual([]);
});

test("outside the store no statement is text, so every query passes through compile()", () => {
  expect(filesWith(/["`]\s*(SELECT|INSERT INTO|UPDATE|DELETE FROM|PRAGMA)\s/)).toEqual([]);
  expect(filesWith(/\b(tx|store|reader|snapshot)\s*\.(all|get|run|write|readAhead)[<(]/)).toEqual([]);
});

test("only these files look past the scope of a tenant", () => {
  expect(filesWith(/\b(acrossTenants|readAcrossTenants|writeAcrossTenants|operatorsView|storeOf)\(/).sort()).toEqual([
    "channels/memory.ts",
    "cli/commands/check.ts",
    "cli/store-access.ts",
    "delivery/listening.ts",
    "delivery/registry.ts",
    "erasure/erase.ts",
    "hub/runtime.ts",
    "operations/export.ts",
    "operations/import.ts",
    "operations/prune.ts",
    "operations/store-health.ts",
    "people/credential-table.ts",
    "questions/question-queries.ts",
    "questions/settlement-watch.ts",
  ]);
});

test("no fragment of raw SQL hides a table from compile()", () => {
  const hiding = outsideStore.flatMap(({ file, code }) =>
    found(code, /\bsql(?:<[^`]*>)?`([^`]*)`/g)
      .filter((fragment) => /\b(from|join|into|update)\b/i.test(fragment.replace(/\$\{.*?(\}|$)/g, "")))
      .map((fragment) => `${file}: ${fragment}`),
  );
  expect(hiding).toEqual([]);
  expect(filesWith(/\bsql\.(raw|table)\b/)).toEqual([]);
});
