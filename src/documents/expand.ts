import { type Alias, isAlias, isMap, isScalar, isSeq, type Node, type Scalar, visit, type YAMLMap } from "yaml";
import { formatBytes } from "../base/limits.js";
import { isMapping, type Mapping } from "../base/options.js";
import { didYouMean } from "../base/suggest.js";
import { type Path, pathKey } from "./document.js";
import { losesDigits, readPlainScalar, type YamlVersion } from "./scalars.js";

export interface ExpandOptions {
  readonly version: YamlVersion;
  readonly maxBytes: number;
  readonly maxDepth: number;
  duplicate(offset: number, message: string): void;
  report(offset: number, message: string): void;
  /** Throws. */
  tooLarge(offset: number, message: string): never;
}

const STANDARD_TAG = /^(?:!|tag:yaml\.org,2002:(?:str|int|float|bool|null|map|seq|timestamp|merge))$/;
const TEXT_TAG = /^!$|:str$/;

/** Turns a YAML syntax tree into plain data, counting as it goes so that an alias bomb stops at the size limit. */
export class TreeExpander {
  readonly spellings: Record<string, string> = {};
  readonly #offsets = new WeakMap<object, Map<string | number, number>>();
  readonly #targets = new Map<Alias, Node>();
  readonly #options: ExpandOptions;
  readonly value: unknown;
  #bytes = 0;

  constructor(root: Node | null, options: ExpandOptions) {
    this.#options = options;
    this.#findAnchors(root);
    this.value = this.#expand(root, [], 0);
  }

  /** Where the entry at `path` starts in the text, or else its nearest ancestor. */
  offsetOf(path: Path): number | undefined {
    let value = this.value;
    let offset: number | undefined;
    for (const part of path) {
      const next = typeof value === "object" && value !== null ? this.#offsets.get(value)?.get(part) : undefined;
      if (next === undefined) break;
      offset = next;
      value = (value as Mapping)[part];
    }
    return offset;
  }

  #findAnchors(root: Node | null): void {
    const anchors = new Map<string, Node>();
    visit(root, {
      Node: (_key, node, ancestors) => {
        if (!isAlias(node)) return void (node.anchor && anchors.set(node.anchor, node));
        const target = anchors.get(node.source);
        if (target && !ancestors.includes(target)) return void this.#targets.set(node, target);
        const advice = didYouMean(node.source, anchors.keys()) || " Put text that starts with * in quotes.";
        const message = target ? "This alias is inside its own anchor." : `This alias has no anchor above it.${advice}`;
        this.#options.report(startOf(node), message);
      },
    });
  }

  #expand(written: unknown, path: Path, depth: number): unknown {
    const node = isAlias(written) ? this.#targets.get(written) : written;
    this.#count(written, isScalar(node) ? String(node.value).length + 1 : 2);
    if (!isScalar(node) && !isSeq(node) && !isMap(node)) return null;
    if (node.tag && !STANDARD_TAG.test(node.tag)) {
      this.#options.report(startOf(node), "YAML tags are not supported. Put text that starts with ! in quotes.");
    }
    if (isScalar(node)) return this.#scalar(node, path);
    if (depth >= this.#options.maxDepth) this.#options.tooLarge(startOf(written), tooDeep(this.#options.maxDepth));
    if (isMap(node)) return this.#mapping(node, path, depth);
    const list = node.items.map((item, index) => this.#expand(item, [...path, index], depth + 1));
    this.#offsets.set(list, new Map(node.items.map((item, index) => [index, startOf(item)])));
    return list;
  }

  #scalar(node: Scalar, path: Path): unknown {
    const text = node.source ?? "";
    const isText = node.tag ? TEXT_TAG.test(node.tag) : node.type !== "PLAIN";
    const value = isText ? text : readPlainScalar(text, this.#options.version);
    if (typeof value === "number" && losesDigits(value, text)) {
      this.#options.report(startOf(node), "This number cannot be kept exactly. Put it in quotes to keep it as text.");
    }
    if (value !== null && String(value) !== text) this.spellings[pathKey(path)] = text;
    return value;
  }

  #mapping(node: YAMLMap, path: Path, depth: number): Mapping {
    const entries = new Map<string, unknown>();
    const offsets = new Map<string, number>();
    const written = new Set<string>();
    for (const pair of node.items) {
      const key = isAlias(pair.key) ? this.#targets.get(pair.key) : pair.key;
      if (!isScalar(key)) {
        this.#options.report(startOf(pair.key ?? node), "A key must be text. Put text that starts with { in quotes.");
      } else if (key.source === "<<" && key.type === "PLAIN") {
        for (const base of this.#bases(pair.value, path, depth)) {
          for (const [name, offset] of this.#offsets.get(base) ?? []) {
            if (entries.has(String(name))) continue;
            entries.set(String(name), base[name]);
            offsets.set(String(name), offset);
          }
        }
      } else {
        const name = key.source ?? "";
        this.#count(key, name.length + 1);
        if (written.has(name)) {
          this.#options.duplicate(startOf(key), `The key "${name}" appears twice. Remove or rename one.`);
        }
        if (entries.has(name)) delete this.spellings[pathKey([...path, name])];
        written.add(name);
        entries.set(name, this.#expand(pair.value, [...path, name], depth + 1));
        offsets.set(name, startOf(key));
      }
    }
    const mapping = Object.fromEntries(entries);
    this.#offsets.set(mapping, offsets);
    return mapping;
  }

  #bases(node: unknown, path: Path, depth: number): Mapping[] {
    const bases = (isSeq(node) ? node.items : [node]).flatMap((item) => this.#expand(item, path, depth + 1));
    if (!bases.every(isMapping)) this.#options.report(startOf(node), "Only mappings can be merged with <<.");
    return bases.filter(isMapping);
  }

  #count(node: unknown, bytes: number): void {
    this.#bytes += bytes;
    if (this.#bytes <= this.#options.maxBytes) return;
    const limit = formatBytes(this.#options.maxBytes);
    this.#options.tooLarge(startOf(node), `With its aliases expanded, the file is over the limit of ${limit}.`);
  }
}

export function tooDeep(maxDepth: number): string {
  return `The nesting is over the limit of ${maxDepth} levels.`;
}

function startOf(node: unknown): number {
  return (node as Node | null)?.range?.[0] ?? 0;
}
