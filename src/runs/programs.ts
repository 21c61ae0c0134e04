import { existsSync } from "node:fs";
import { HandraiseError, isHandraiseError, messageOf } from "../base/errors.js";
import { sha256 } from "../base/hash.js";
import { didYouMean } from "../base/suggest.js";
import type { StoredQuestion } from "../questions/stored-question.js";
import type { Reader, Store, Transaction } from "../store/contract.js";
import type { FlowSource, Program, SourceLoader, StepDefinition } from "./program.js";
import { findRun, type RunRow } from "./run-table.js";
import { addSource, findSource, listSources } from "./source-table.js";

export interface ProgramsOptions {
  load: SourceLoader;
  /** Whether runs of flows that this hub was not given are continued by loading their files. */
  restore: boolean;
  /** Permits inline scripts in runs that were started without that permission. */
  allowCode: boolean;
  /** Told of each flow that this hub can run. */
  onFlow(name: string, program?: Program): void;
}

type RunIdentity = Pick<RunRow, "id" | "flow" | "source_hash" | "allow_code">;

/** The flows that a hub can run: those it was given, and those it can build again from a stored source. */
export class Programs {
  private readonly given = new Map<string, Program>();
  private readonly byName = new Map<string, Program>();
  private readonly bySource = new Map<string, Promise<Map<string, Program>>>();
  private readonly hashes = new WeakMap<FlowSource, string>();

  constructor(
    private readonly store: Store,
    private readonly options: ProgramsOptions,
  ) {}

  /** A later flow of the same name takes the earlier one's place. */
  add(program: Program): void {
    if (this.given.get(program.name) === program) return;
    if (typeof program?.step !== "function") {
      throw new HandraiseError("invalid_flow", "That is not a flow. Pass what defineFlow, flowOf or loadFlow returns.");
    }
    const family = this.announce([program]);
    this.given.set(program.name, program);
    for (const [name, member] of family) this.byName.set(name, member);
    const { source } = program;
    if (source) this.bySource.set(cacheKey(this.hashOf(program), source.allowCode), Promise.resolve(family));
  }

  /** The flows that may be started by name. */
  list(): Program[] {
    return [...this.given.values()];
  }

  named(name: string): Program {
    const program = this.given.get(name);
    if (program) return program;
    const hint = didYouMean(String(name), this.given.keys()) || " Pass it to open() in `flows`.";
    throw new HandraiseError("not_found", `This hub has no flow named "${String(name).slice(0, 80)}".${hint}`);
  }

  /** False where `forRun` is sure to fail. */
  mayRun({ flow, source_hash }: RunIdentity): boolean {
    return this.byName.has(flow) || (source_hash !== null && this.options.restore);
  }

  async forRun(run: RunIdentity): Promise<Program> {
    const sources =
      run.source_hash !== null && this.mayRun(run) ? await this.restored(run, run.source_hash) : this.byName;
    const program = sources.get(run.flow);
    if (program) return program;
    throw unavailable(run, "this process does not have that flow");
  }

  /** The step that asked a question, where this process has its flow. */
  async stepOf(reader: Reader, { runId, asked }: StoredQuestion): Promise<StepDefinition | undefined> {
    const run = runId === null ? undefined : await findRun(reader, runId);
    const program = run && (await this.forRun(run).catch(() => undefined));
    return program?.step(asked.step ?? "");
  }

  hashOf({ name, source }: Program): string | null {
    if (!source) return null;
    const hash = this.hashes.get(source) ?? digest(JSON.stringify([source.path, source.snapshot]));
    this.hashes.set(source, hash);
    return `${hash}:${name}`;
  }

  saveSource(tx: Transaction, program: Program): void {
    const hash = this.hashOf(program);
    if (!program.source || hash === null) return;
    const { path, snapshot } = program.source;
    const flow = JSON.stringify([...familyOf([program]).keys()]);
    addSource(tx, { hash, flow, path, snapshot: JSON.stringify(snapshot) });
  }

  /** Finds the flows of files that other processes have run here, so that this hub can recover those runs too. */
  async discover(): Promise<void> {
    if (!this.options.restore) return;
    for (const { flow, path } of await listSources(this.store)) {
      if (existsSync(path)) for (const name of JSON.parse(flow) as string[]) this.options.onFlow(name);
    }
  }

  private restored(run: RunIdentity, hash: string): Promise<Map<string, Program>> {
    const allowCode = run.allow_code === 1 || this.options.allowCode;
    const key = cacheKey(hash, allowCode);
    const known = this.bySource.get(key);
    if (known) return known;
    const loading = this.restore(run, hash, allowCode);
    this.bySource.set(key, loading);
    loading.catch(() => this.bySource.delete(key));
    return loading;
  }

  private async restore(run: RunIdentity, hash: string, allowCode: boolean): Promise<Map<string, Program>> {
    const stored = await findSource(this.store, hash);
    const snapshot = JSON.parse(stored?.snapshot ?? "null");
    const root = this.given.get(hash.slice(hash.indexOf(":") + 1));
    // A module is matched by its flow's name. A file is built from its stored text, with paths from the local copy.
    if (!stored || (snapshot === null && root)) return this.byName;
    const path = existsSync(stored.path) ? stored.path : (root?.source?.path ?? stored.path);
    try {
      return this.announce(await this.options.load({ path, snapshot, allowCode }));
    } catch (error) {
      if (isHandraiseError(error) && error.code.startsWith("store_")) throw error;
      throw unavailable(run, `${path} could not be loaded: ${messageOf(error)}`, error);
    }
  }

  private announce(programs: readonly Program[]): Map<string, Program> {
    const family = familyOf(programs);
    for (const [name, program] of family) this.options.onFlow(name, program);
    return family;
  }
}

function familyOf(programs: readonly Program[], found = new Map<string, Program>()): Map<string, Program> {
  for (const program of programs) {
    if (found.has(program.name)) continue;
    found.set(program.name, program);
    familyOf(program.children ?? [], found);
  }
  return found;
}

export function digest(text: string): string {
  return sha256(text).slice(0, 32);
}

function cacheKey(hash: string | null, allowCode: boolean): string {
  return `${allowCode} ${hash}`;
}

function unavailable({ id, flow }: RunIdentity, reason: string, cause?: unknown): HandraiseError {
  const message = `Run ${id} of "${flow}" cannot continue here: ${reason}. Nothing is lost: a process that has the flow will continue it.`;
  return new HandraiseError("flow_unavailable", message, { cause });
}
