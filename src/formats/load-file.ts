import { dirname, extname, resolve } from "node:path";
import { HandraiseError } from "../base/errors.js";
import { resolveLimits } from "../base/limits.js";
import { isMapping, type Mapping } from "../base/options.js";
import type { Json } from "../base/values.js";
import type { Document } from "../documents/document.js";
import { displayPath, Problems } from "../documents/problems.js";
import { readText } from "../documents/read-text.js";
import { isFlow, programOf } from "../flows/flow.js";
import type { Program } from "../runs/program.js";
import { importModule, MODULE_EXTENSIONS } from "./code/import-module.js";
import { FlowFiles, type Snapshot } from "./files/flow-files.js";
import { hideSecrets, secretVariables } from "./files/secrets.js";
import type { LoadOptions } from "./load-options.js";

/** What is stored with a run, as `FlowSource.snapshot`. */
interface StoredFlow {
  readonly version: 1;
  readonly files: Snapshot;
  readonly vars?: Mapping;
}

const SCRIPT_OPT_IN = "CREWAI_ALLOW_FLOW_SCRIPT_EXECUTION";
/** Keys that give away what a file without "methods" was meant to be. */
const MISPLACED_AT_ROOT = [
  ["nodes", 'In a ChatDev workflow, "nodes", "edges" and "start" go under "graph:". Indent them below that.'],
  ["rules", 'It holds rules, and no flow. "handraise rules replay FILE" checks them, and puts nothing in force.'],
] as const;

export function isModule(file: string): boolean {
  return MODULE_EXTENSIONS.includes(extname(file));
}

/** Given a stored snapshot, reads that in place of the files on disk. */
export async function loadFile(file: string, options: LoadOptions, snapshot: Json = null): Promise<Program[]> {
  const path = resolve(file);
  if (isModule(path)) return loadModule(path, options);
  const bundle = new FlowBundle(path, options, snapshot as StoredFlow | null);
  const program = await bundle.load(path, []);
  const source = { path, snapshot: bundle.snapshot() as unknown as Json, allowCode: bundle.allowCode };
  if (!options.checkOnly) return [{ ...program, source }];
  // The check let pass what only a run needs, such as allowCode, so a run must first pass the full one.
  const initialState: Program["initialState"] = async (inputs, runId) => {
    await loadFile(path, { ...options, checkOnly: false, onWarning: undefined }, source.snapshot);
    return program.initialState(inputs, runId);
  };
  return [{ ...program, source, initialState }];
}

export async function exportedFlows(path: string, { allowCode = false }: LoadOptions): Promise<Program[]> {
  const programs = new Set(
    Object.values(await importModule(path))
      .flat()
      .filter(isFlow)
      .map(programOf),
  );
  return [...programs].map((program) => ({ ...program, source: { path, snapshot: null, allowCode } }));
}

async function loadModule(path: string, options: LoadOptions): Promise<Program[]> {
  // Reading it first gives a missing file the same message as any other.
  readText(path, { maxBytes: Number.POSITIVE_INFINITY });
  const programs = await exportedFlows(path, options);
  if (programs.length > 0) return programs;
  throw new HandraiseError(
    "invalid_flow",
    `${displayPath(path)} exports no flow. Export what defineFlow or flowOf returns.`,
  );
}

/** A flow file and the child flows that it names, which are stored together. */
class FlowBundle {
  allowCode: boolean;
  readonly #files: FlowFiles;
  readonly #loaded = new Map<string, Program>();
  readonly #options: LoadOptions;
  readonly #isRestoring: boolean;

  constructor(path: string, options: LoadOptions, stored: StoredFlow | null) {
    if (stored && stored.version !== 1) {
      throw new HandraiseError("flow_unavailable", "The run was started by a newer Handraise. Upgrade to continue it.");
    }
    const { flowFile: maxBytes, nesting: maxDepth } = resolveLimits(options.limits);
    this.#files = new FlowFiles({ folder: dirname(path), snapshot: stored?.files, maxBytes, maxDepth });
    this.#options = stored?.vars ? { ...options, vars: { ...options.vars, ...stored.vars } } : options;
    this.#isRestoring = stored !== null;
    this.allowCode = options.allowCode === true;
  }

  /** A variable that holds a secret is left out, and comes from the environment when the run is restored. */
  snapshot(): StoredFlow {
    const { vars: hidden } = hideSecrets({ vars: this.#options.vars ?? {} }) as { vars: Mapping };
    const files = this.#files.snapshot();
    const secret = secretVariables(files);
    const open = Object.entries(hidden).filter(
      ([name, value]) => !secret.has(name) && !JSON.stringify(value ?? null).includes("\\u0000"),
    );
    return { version: 1, files, ...(open.length > 0 && { vars: Object.fromEntries(open) }) };
  }

  async load(path: string, ancestors: readonly string[]): Promise<Program> {
    if (ancestors.includes(path)) {
      const circle = [...ancestors.slice(ancestors.indexOf(path)), path].map(displayPath).join(" runs ");
      throw new HandraiseError("invalid_flow", `A flow cannot run itself: ${circle}. To repeat, loop on a label.`);
    }
    const program = this.#loaded.get(path) ?? (await this.#build(path, ancestors));
    const [duplicate] = [...this.#loaded].find(([other, { name }]) => other !== path && name === program.name) ?? [];
    if (duplicate) throw duplicateNameError(program.name, duplicate, path);
    this.#loaded.set(path, program);
    return program;
  }

  async #build(path: string, ancestors: readonly string[]): Promise<Program> {
    if (isModule(path)) {
      const [only, ...others] = await loadModule(path, this.#options);
      if (only && others.length === 0) return { ...only, source: undefined };
      throw new HandraiseError("invalid_flow", `${displayPath(path)} exports several flows. A child's file has one.`);
    }
    const document = this.#files.read(path, { duplicateKeys: "last" });
    const problems = new Problems();
    const { checkOnly = false, vars, functions, onWarning } = this.#options;
    const shared = { files: this.#files, problems, checkOnly };
    try {
      const rootKeys = isMapping(document.value) && !("methods" in document.value) ? Object.keys(document.value) : [];
      if (rootKeys.includes("graph")) {
        const { loadChatDev } = await import("./chatdev/load.js");
        return await loadChatDev(path, { ...shared, allowCode: this.allowCode, vars, functions, env: process.env });
      }
      for (const [key, advice] of MISPLACED_AT_ROOT) {
        if (rootKeys.includes(key))
          throw new HandraiseError("invalid_flow", `${displayPath(path)} has "${key}" at its root. ${advice}`);
      }
      for (const { position, message } of document.duplicates ?? []) problems.addAt(path, position, message);
      if (!isMapping(document.value)) throw notAFlow(document);
      const isOptedIn = /^(1|true|yes)$/i.test(process.env[SCRIPT_OPT_IN]?.trim() ?? "");
      this.allowCode ||= isOptedIn;
      const { loadCrewAi } = await import("./crewai/load.js");
      const loadChild = (file: string): Promise<Program> => this.load(file, [...ancestors, path]);
      return await loadCrewAi(document, {
        ...shared,
        allowCode: this.allowCode,
        isRestoring: this.#isRestoring,
        loadChild,
      });
    } finally {
      for (const warning of problems.warnings) onWarning?.(warning);
    }
  }
}

function notAFlow({ file, value }: Document): HandraiseError {
  const problem = value === null ? "is empty" : 'is not a flow, which is a mapping with "name" and "methods"';
  return new HandraiseError(
    "invalid_flow",
    `${displayPath(file)} ${problem}. "handraise init" writes one to start from.`,
  );
}

/** Begins with the file that is refused, since a server goes on to serve the first. */
export function duplicateNameError(name: string, first: string, refused: string): HandraiseError {
  const message = `${displayPath(refused)}: The name "${name}" is taken by the flow in ${displayPath(first)}. Rename one.`;
  return new HandraiseError("invalid_flow", message);
}
