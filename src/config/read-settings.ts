import { dirname, resolve } from "node:path";
import { isMapping } from "../base/options.js";
import { didYouMean } from "../base/suggest.js";
import { type Document, mapScalars, type Path } from "../documents/document.js";
import { readDocument } from "../documents/parse.js";
import { Problems } from "../documents/problems.js";
import { checkShape } from "../documents/shape.js";
import type { HubOptions } from "../hub/types.js";
import type { OidcOptions } from "./oidc.js";
import { settingsSchema } from "./schema.js";

export type SettingsEnv = Readonly<Record<string, string | undefined>>;

export type Settings = Pick<
  HubOptions,
  "store" | "model" | "modelApprovals" | "embedder" | "channels" | "publicUrl" | "lessons" | "routing" | "limits"
> & { upstreams?: Record<string, { cwd?: string }>; oidc?: OidcOptions };

/** `${NAME}` stays as written in these: a model resolves it at each call, so that its key is never stored or logged. */
const READ_LATER = new Set(["model", "embedder"]);
const REFERENCE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?/g;

export function readSettings(file: string, env: SettingsEnv): Settings {
  const written = readDocument(file, { code: "invalid_config" });
  const problems = new Problems();
  const expand = (value: unknown, path: Path): unknown =>
    typeof value === "string" && !READ_LATER.has(String(path[0]))
      ? fillReferences(value, env, (message) => problems.unreadable(written, path, message))
      : value;
  const document: Document = { ...written, value: mapScalars(written.value ?? {}, expand) };
  const { value } = checkShape(settingsSchema, document, [], problems);
  problems.throwIfAny("invalid_config");

  const { $schema: _, ...fields } = value ?? {};
  const settings = withoutEmptyKeys(fields) as Settings;
  const { store, upstreams = {} } = settings;
  for (const upstream of Object.values(upstreams)) upstream.cwd = resolve(dirname(file), upstream.cwd ?? ".");
  const isPath = store !== undefined && store !== ":memory:" && !/^\w+:\/\//.test(store);
  return isPath ? { ...settings, store: resolve(dirname(file), store) } : settings;
}

/** A variable's value is put in as it is: it is never parsed, nor searched for further references. */
export function fillReferences(text: string, env: SettingsEnv, report: (message: string) => void): string {
  return text.replace(REFERENCE, (reference, name: string | undefined) => {
    if (reference === "$${") return "${";
    const value = name !== undefined && Object.hasOwn(env, name) ? env[name] : undefined;
    if (value) return value;
    if (name === undefined) report("A reference is written ${NAME}. For a literal ${, write $${.");
    else {
      const others = Object.keys(env).filter((other) => other !== name);
      report(
        `The environment variable ${name} is not set.${didYouMean(name, others) || " Set it, or remove this setting."}`,
      );
    }
    return reference;
  });
}

function withoutEmptyKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutEmptyKeys);
  if (!isMapping(value)) return value;
  const entries = Object.entries(value).filter(([, item]) => item !== null && item !== undefined);
  return Object.fromEntries(entries.map(([key, item]) => [key, withoutEmptyKeys(item)]));
}
