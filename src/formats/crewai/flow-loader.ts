import { dirname } from "node:path";
import { isHandraiseError } from "../../base/errors.js";
import { didYouMean } from "../../base/suggest.js";
import type { Document, Path } from "../../documents/document.js";
import { displayPath, type Problems } from "../../documents/problems.js";
import type { Program } from "../../runs/program.js";
import { Python } from "../code/python.js";
import { describeMissingModule, importTarget, locateRef, type PythonTarget } from "../code/refs.js";
import type { FlowFiles } from "../files/flow-files.js";

export interface CrewAiOptions {
  readonly files: FlowFiles;
  readonly problems: Problems;
  readonly allowCode: boolean;
  /** For `check` and `graph`: a problem that only matters to a run, such as a missing --allow-code, is a warning. */
  readonly checkOnly: boolean;
  /** The flow was checked when its run started, so Python need not be started to check it again. */
  readonly isRestoring: boolean;
  loadChild(file: string): Promise<Program>;
}

/** A ref that has been found: a value of this process, or something for Python to import. */
export type ResolvedRef = { readonly language: "javascript"; readonly value: unknown } | PythonTarget;

type PythonItem = { code: string } | { ref: string; file: string | undefined };

interface Collected {
  readonly children: Program[];
  readonly interpreter: Python;
  readonly python: { owner: FlowLoader; path: Path; item: PythonItem }[];
  /** How many of the problems would go away with `--allow-code`. */
  refusedCode: number;
}

interface PythonProblem {
  syntax?: string;
  names?: string[];
  missingModule?: boolean;
}

/**
 * What compiling one flow file needs. Each problem is recorded with its place and compiling goes on, to find the rest.
 */
export class FlowLoader {
  constructor(
    readonly document: Document,
    readonly options: CrewAiOptions,
    /** Whether the file says `crewai.flow/v1`, and so must run as it would in CrewAI. */
    readonly isCrewAi: boolean,
    /** Where refs are looked for. */
    readonly folder: string = dirname(document.file),
    readonly collected: Collected = { children: [], interpreter: new Python(), python: [], refusedCode: 0 },
  ) {}

  get python(): Python {
    return this.collected.interpreter;
  }

  /** A loader for the same flow that reports problems against another of its files. */
  within(document: Document): FlowLoader {
    return new FlowLoader(document, this.options, this.isCrewAi, this.folder, this.collected);
  }

  report(path: Path, message: string): undefined {
    this.options.problems.add(this.document, path, message);
  }

  warn(path: Path, message: string): void {
    this.options.problems.warn(this.document, path, message);
  }

  /** For a mistake that CrewAI ignores: a warning in a `crewai.flow/v1` file, and otherwise an error. */
  reportOrWarn(path: Path, message: string): void {
    if (this.isCrewAi) this.warn(path, message);
    else this.report(path, message);
  }

  async attempt<T>(path: Path, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      if (!isHandraiseError(error) || error.code === "flow_unavailable") throw error;
      const before = this.options.problems.errors.length;
      if (!this.options.problems.adopt(error)) this.report(path, error.message);
      if (error.code === "code_not_allowed") this.collected.refusedCode += this.options.problems.errors.length - before;
      return undefined;
    }
  }

  requireCode(path: Path, what: string): void {
    if (this.options.allowCode) return;
    const message = `${what} runs with all your rights, so it needs --allow-code (in the library, allowCode).`;
    if (this.options.checkOnly) this.warn(path, message);
    else {
      this.collected.refusedCode++;
      this.report(path, message);
    }
  }

  async resolve(path: Path, ref: string): Promise<ResolvedRef | undefined> {
    return this.attempt(path, async () => {
      const target = locateRef(ref, this.folder);
      if (target.language === "javascript") return { language: "javascript", value: await importTarget(target) };
      this.collected.python.push({ owner: this, path, item: { ref, file: target.file } });
      return target;
    });
  }

  /** Whether Python may import the target while the flow loads. */
  mayImport(target: PythonTarget): boolean {
    return target.file !== undefined || this.options.allowCode;
  }

  noteScript(path: Path, code: string): void {
    this.collected.python.push({ owner: this, path, item: { code } });
  }

  /** Checks all the flow's Python in one process, which runs none of it. */
  async checkPython(): Promise<void> {
    const findings = await this.#findings();
    this.collected.python.forEach(({ owner, path, item }, index) => {
      const { syntax, names, missingModule } = findings?.[index] ?? {};
      if (syntax) owner.report(path, `Not valid Python: ${syntax}.`);
      if (!("ref" in item)) return;
      const [module = "", name = ""] = item.ref.split(":");
      if (names) owner.report(path, `${displayPath(item.file ?? "")} has no "${name}".${didYouMean(name, names)}`);
      if (item.file !== undefined) return;
      if (missingModule || (!findings && !this.options.allowCode)) {
        owner.report(path, describeMissingModule(item.ref, this.folder));
      } else owner.requireCode(path, `"${module}" is not beside the flow, and an installed Python module`);
    });
  }

  async #findings(): Promise<(PythonProblem | null)[] | undefined> {
    const [first] = this.collected.python;
    if (!first || this.options.isRestoring) return undefined;
    const items = this.collected.python.map(({ item }) => item);
    try {
      return (await this.python.run({ operation: "check", paths: [this.folder], items })).value as PythonProblem[];
    } catch (error) {
      if (!isHandraiseError(error)) throw error;
      if (this.options.checkOnly) first.owner.warn(first.path, error.message);
      else first.owner.report(first.path, error.message);
      return undefined;
    }
  }
}
