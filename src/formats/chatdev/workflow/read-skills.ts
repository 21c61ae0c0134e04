import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { z } from "zod";
import { messageOf } from "../../../base/errors.js";
import { isMapping } from "../../../base/options.js";
import { didYouMean } from "../../../base/suggest.js";
import { isFile } from "../../../documents/is-file.js";
import { displayPath } from "../../../documents/problems.js";
import { readText } from "../../../documents/read-text.js";
import type { Fields } from "./fields.js";
import type { Skill } from "./model.js";
import type { ReadContext } from "./read-context.js";

export const SKILL_FILE = "SKILL.md";
export const MOST_SKILL_BYTES = 128 * 1024;

const frontMatter = z.object({
  name: z.string().trim(),
  description: z.string().trim().min(1),
  "allowed-tools": z.union([z.string(), z.array(z.string())]).nullish(),
});

/** The skills that an agent may use. One that is missing or broken is a warning, as the agent can work without it. */
export function readSkills(config: Fields, { folder, project }: ReadContext): Skill[] {
  if (!config.flag("enabled", false)) return [];
  const places = [...new Set([folder, project ?? folder])].map((base) => join(base, ".agents", "skills"));
  const found = new Map<string, string>();
  for (const place of places.filter(existsSync).reverse()) {
    for (const name of readdirSync(place).sort())
      if (isFile(join(place, name, SKILL_FILE))) found.set(name, join(place, name));
  }
  const where = places.map(displayPath).join(" or ");
  const allowed = [config.raw("allow") ?? []].flat().map((entry) => String(isMapping(entry) ? entry.name : entry));
  if (allowed.length + found.size === 0) config.warn("enabled", `There are no skills in ${where}.`);
  return [...new Set(allowed.length > 0 ? allowed : found.keys())].flatMap((name) => {
    const own = found.get(name);
    try {
      if (own === undefined)
        throw new Error(`there is no ${name}/${SKILL_FILE} in ${where}.${didYouMean(name, found.keys())}`);
      return [readSkill(name, own)];
    } catch (error) {
      return config.warn([], `The skill "${name}" is left out: ${messageOf(error)}`) ?? [];
    }
  });
}

function readSkill(name: string, folder: string): Skill {
  const file = join(folder, SKILL_FILE);
  const head = /^---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)/s.exec(readText(file, { maxBytes: MOST_SKILL_BYTES }))?.[1];
  const { data } = frontMatter.safeParse(parse(head ?? ""));
  if (data?.name !== name) {
    throw new Error(
      `${displayPath(file)} must begin with YAML between "---" lines, with "name: ${name}" and a description.`,
    );
  }
  const tools = [data["allowed-tools"] ?? []].flat().flatMap((text) => text.match(/[^\s,]+/g) ?? []);
  return { name, description: data.description, folder, allowedTools: tools };
}
