import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";

const files = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));

/** Type imports and dynamic imports count. */
const imports = files.flatMap((file) =>
  [...readFileSync(join("src", file), "utf8").matchAll(/(?:from |import\(|module )"(\.[^"]+)"/g)].map(([, path]) => ({
    from: file,
    to: relative("src", join("src", dirname(file), path)),
  })),
);

test("imports point inward, in the order that the architecture page gives, so no folders form a cycle", () => {
  const rows = readFileSync("docs/architecture.md", "utf8").match(/^\| `.*?\|/gm) ?? [];
  const order = [...rows.join("").matchAll(/`(\w+)`/g)].map(([, folder]) => folder);
  const folders = new Set(files.filter((file) => file.includes("/")).map((file) => file.split("/")[0]));
  expect([...folders].sort()).toEqual([...order].sort());
  const depth = (file: string) => (file.includes("/") ? order.indexOf(file.split("/")[0]) : order.length);
  expect(imports.filter(({ from, to }) => !to.startsWith("..") && depth(to) > depth(from))).toEqual([]);
});
