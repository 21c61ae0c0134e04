// The build runs this module and keeps only the values that it exports, so the package reads no file for them.
import { readdirSync, readFileSync } from "node:fs";

/** The path holds from `src/` and from `dist/`. */
const FOLDER = new URL("../../src/replies/languages/", import.meta.url);

function rulesIn(language: string): string {
  const files = readdirSync(new URL(language, FOLDER)).filter((file) => file.endsWith(".rules"));
  return files.map((file) => readFileSync(new URL(`${language}/${file}`, FOLDER), "utf8")).join("\n");
}

export const COMMON_RULES: string = readFileSync(new URL("common.rules", FOLDER), "utf8");

/** The text of each language's rule files, by the name of its folder. */
export const LANGUAGE_RULES: Readonly<Record<string, string>> = Object.fromEntries(
  readdirSync(FOLDER, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => [name, rulesIn(name)]),
);
