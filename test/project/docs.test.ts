import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { expect, test } from "vitest";

const pages = [
  "README.md",
  ...readdirSync("docs", { recursive: true, encoding: "utf8" }).flatMap((name) =>
    name.endsWith(".md") ? [`docs/${name}`] : [],
  ),
];
const textOf = (page: string) => readFileSync(page, "utf8");

test.each(pages)("the examples in %s are the files that the tests run", (page) => {
  const shown = [...textOf(page).matchAll(/<!-- example: (\S+) -->\n+(`{3,})\w*\n(.*?)(?<=\n)\2\n/gs)];
  expect(shown).toHaveLength(textOf(page).split("<!-- example:").length - 1);
  for (const [, path, , body] of shown) expect(body, path).toBe(textOf(path));
});

test.each(pages)("the links in %s lead somewhere", (page) => {
  const prose = textOf(page)
    .replace(/^```.*?^```/gms, "")
    .replace(/`[^`\n]*`/g, "");
  const broken = [...prose.matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    if (!existsSync(target)) return true;
    if (!anchor) return false;
    const headings = textOf(target).match(/^#+ .*/gm) ?? [];
    return !headings.some(
      (heading) =>
        heading
          .toLowerCase()
          .replace(/^#+ |[^\w -]/g, "")
          .replaceAll(" ", "-") === anchor,
    );
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("every page is listed in the README, or in the reference's own", () => {
  const unlisted = pages.slice(1).filter((page) => {
    const isReference = dirname(page) === "docs/reference" && basename(page) !== "README.md";
    const index = isReference ? "docs/reference/README.md" : "README.md";
    return !textOf(index).includes(`(${relative(dirname(index), page)})`);
  });
  expect(unlisted).toEqual([]);
});

test("every error code is explained", () => {
  const codes = textOf("src/base/errors.ts").match(/(?<=\| ")\w+/g) ?? [];
  expect(codes).toContain("not_found");
  expect(codes.filter((code) => !textOf("docs/reference/questions.md").includes(`\`${code}\``))).toEqual([]);
});
