import { messageOf } from "../../../base/errors.js";
import { isMapping } from "../../../base/options.js";
import type { Path } from "../../../documents/document.js";
import { groupNumber } from "../../../expressions/pattern-matching.js";
import { compilePattern, type Pattern, type PatternFlags } from "../../../expressions/python-pattern.js";
import type { Fields } from "./fields.js";
import type { Condition, Dynamic, Edge, Processor, Split } from "./model.js";
import type { Requirements } from "./read-context.js";

export function readEdge(edge: Fields, requirements: Requirements): Omit<Edge, "from" | "to"> {
  edge.refuseNearMisses(["condition"]);
  return {
    condition: readCondition(edge, requirements),
    trigger: edge.flag("trigger", true),
    carryData: edge.flag("carry_data", true),
    keepMessage: edge.flag("keep_message", false),
    clearContext: edge.flag("clear_context", false),
    clearKeptContext: edge.flag("clear_kept_context", false),
    processor: edge.has("process") ? readProcessor(edge.child("process"), requirements) : undefined,
    dynamic: edge.has("dynamic") ? readDynamic(edge.child("dynamic")) : undefined,
  };
}

function readCondition(edge: Fields, requirements: Requirements): Condition {
  const named = (fields: Fields, key: string): Condition => {
    const value = fields.raw(key) ?? true;
    const name = typeof value === "boolean" ? (value ? "true" : "always_false") : fields.text(key);
    if (name !== undefined) requirements.conditions.push({ fields, key, name });
    return { type: "function", name: name ?? "always_false" };
  };
  if (!isMapping(edge.raw("condition"))) return named(edge, "condition");
  const condition = edge.child("condition");
  const type = condition.requiredChoice("type", ["function", "keyword"]);
  const config = condition.child("config");
  if (type !== "keyword") {
    // Read as "true", a misspelt "name" would let everything through.
    if (type && !Object.hasOwn(config.values, "name")) config.requiredText("name");
    return named(config, "name");
  }
  const caseSensitive = config.flag("case_sensitive", true);
  const [any, none, regex] = [config.texts("any"), config.texts("none"), config.texts("regex")];
  if (any.length + none.length + regex.length === 0) {
    config.error([], 'A keyword condition needs at least one entry under "any", "none" or "regex".');
  }
  const flags = { ignoreCase: !caseSensitive };
  const patterns = regex.flatMap((written, index) => compile(config, ["regex", index], written, flags) ?? []);
  return { type, any, none, patterns, caseSensitive };
}

function readProcessor(process: Fields, requirements: Requirements): Processor | undefined {
  const type = process.requiredChoice("type", ["regex_extract", "function"]);
  if (!type) return undefined;
  const config = process.child("config");
  if (type === "function") {
    const name = config.requiredText("name");
    if (name) requirements.processors.push({ fields: config, key: "name", name });
    return { type, name };
  }
  const pattern = readPattern(config);
  if (!pattern) return undefined;
  return {
    type,
    pattern,
    group: readGroup(config, pattern, "it never matches"),
    multiple: config.flag("multiple", false),
    template: config.text("template"),
    onNoMatch: config.choice("on_no_match", ["pass", "default", "drop"]) ?? "pass",
    defaultValue: config.text("default_value") ?? "",
  };
}

function readDynamic(dynamic: Fields): Dynamic {
  const type = dynamic.requiredChoice("type", ["map", "tree"]) ?? "map";
  const config = dynamic.child("config");
  return {
    type,
    split: readSplit(dynamic.child("split")),
    maxParallel: config.number("max_parallel", { whole: true, least: 1 }) ?? 10,
    groupSize: type === "map" ? 1 : (config.number("group_size", { whole: true, least: 2 }) ?? 3),
  };
}

function readSplit(split: Fields): Split {
  const type = split.choice("type", ["message", "regex", "json_path"]);
  const config = split.child("config");
  if (type === "json_path") return { type, path: config.requiredText("json_path").split(".") };
  const pattern = type === "regex" ? readPattern(config) : undefined;
  if (!pattern) return { type: "message" };
  const group = readGroup(config, pattern, "the whole match is used") ?? 0;
  return { type: "regex", pattern, group, onNoMatch: config.choice("on_no_match", ["pass", "empty"]) ?? "pass" };
}

function readPattern(config: Fields): Pattern | undefined {
  return compile(config, ["pattern"], config.requiredText("pattern"), {
    ignoreCase: !config.flag("case_sensitive", true),
    multiline: config.flag("multiline", false),
    dotAll: config.flag("dotall", false),
  });
}

function readGroup(config: Fields, pattern: Pattern, consequence: string): number | undefined {
  const group = config.text("group");
  return groupNumber(pattern, group) ?? config.warn("group", `The pattern has no group "${group}", so ${consequence}.`);
}

function compile(config: Fields, key: Path, written: string, flags: PatternFlags): Pattern | undefined {
  try {
    return compilePattern(written, flags);
  } catch (error) {
    return config.error(key, `This regular expression cannot be used: ${messageOf(error)}.`);
  }
}
