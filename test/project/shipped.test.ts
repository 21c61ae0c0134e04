import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const { files } = JSON.parse(readFileSync("package.json", "utf8"));
/** Whether an installed package has this file, or something in this folder. npm always adds the README. */
const isShipped = (path: string) =>
  existsSync(path) &&
  [...files, "README.md"].some((entry) => `${path}/`.startsWith(`${entry}/`) || entry.startsWith(`${path}/`));

/** The pages for those who use the package. The others are for those who work in a clone. */
const pages = ["guides", "reference"].flatMap((folder) =>
  readdirSync(`docs/${folder}`).map((name) => `docs/${folder}/${name}`),
);

test.each(pages)("the commands and links in %s work from an installed package", (page) => {
  const text = readFileSync(page, "utf8");
  const all = (pattern: RegExp, within = text) => [...within.matchAll(pattern)].map(([, found]) => found);
  const commands = all(/^```(?:sh|console)\n(.*?)^```/gms).concat(
    all(/`((?:npx|node|handraise|pip|python3?) [^`]+)`/g),
  );
  expect(all(/[\s"=](?:\.\/)?((?:examples|starters|clients)\/\S*)/g, commands.join("\n"))).toEqual([]);

  const named = all(/node_modules\/handraise\/([\w./-]*\w)/g);
  const linked = all(/\]\((\.\.\/[^)#]+)/g).map((path) => join(dirname(page), path));
  expect([...named, ...linked].filter((path) => !isShipped(path))).toEqual([]);
});
