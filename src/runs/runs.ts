import { createHash } from "node:crypto";
import { keepingAlive } from "../base/clock.js";
import { deferred } from "../base/deferred.js";
import { HandraiseError, isHandraiseError } from "../base/errors.js";
import { checkTextSize } from "../base/limits.js";
import { checkName, isRecord, refuseUnknownKeys } from "../base/options.js";
import { encodeValue, mapFields } from "../base/values.js";
import { type WaitOptions, waitWithin } from "../base/waiting.js";
import { describeAttachments, prepareAttachments, saveAttachments } from "../questions/attachments.js";
import type { Lifecycle } from "../questions/lifecycle.js";
import { loadOpenOfRoot, lockQuestion } from "../questions/question-table.js";
import type { StoredQuestion } from "../questions/stored-question.js";
import { addCopy, addSubjects, allSubjects, checkSubjects } from "../questions/subjects.js";
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import type { Page } from "../store/paging.js";
import type { StoppedRun } from "./driver.js";
import type { Engine } from "./engine.js";
import type { Head } from "./head.js";
import { loadEntries } from "./journal.js";
import { planRun } from "./new-run.js";
import type { Program } from "./program.js";
import { digest, type Programs } from "./programs.js";
import { lostRun } from "./run-commit.js";
import { clearFailure } from "./run-progress.js";
import { historyOf, toRun } from "./run-records.js";
import { branchOf, findRunByKey, listRuns, loadFamily, loadRun, lockRun, type RunRow, updateRun } from "./run-table.js";
import type { HistoryEntry, Run, RunFilter, StartOptions } from "./types.js";
import { View } from "./view.js";

const LOOK_AGAIN_MS = 200;

interface UntilStopped {
  /** Whether the caller has just started the run. */
  isNew?: boolean;
  /** Whether lacking the run's flow is an error. */
  mustTakeOver?: boolean;
  over?: AbortSignal;
}

/** The run service. `owner` is the API caller that keys and lists are confined to. */
export class Runs {
  constructor(
    private readonly foundation: Foundation,
    private readonly engine: Engine,
    private readonly programs: Programs,
    private readonly lifecycle: Lifecycle,
  ) {}

  async start(
    flow: Program | string,
    inputs: Record<string, unknown> = {},
    options: StartOptions = {},
    owner?: string,
  ): Promise<Run> {
    const { store, limits } = this.foundation;
    refuseUnknownKeys(
      options,
      ["key", "from", "attachments", "subjects", "wait"],
      "The options of start",
      "invalid_input",
    );
    const program = typeof flow === "string" ? this.programs.named(flow) : flow;
    this.programs.add(program);
    const original = options.from === undefined ? undefined : await loadRun(store, options.from);
    const given = original ? { ...(await this.state(original.id)), ...inputs } : inputs;
    const inherited = original && (JSON.parse(original.head) as Head).subjects;
    const subjects = allSubjects(checkSubjects(options.subjects, "invalid_input"), inherited);
    const files = prepareAttachments(options.attachments, this.foundation, "invalid_input");
    if (files.length > 0 && !program.takesFiles) {
      throw new HandraiseError(
        "invalid_input",
        `"${program.name}" takes no attachments. Only a ChatDev workflow does.`,
      );
    }
    const contents = files.map(({ name, data }) => [name, createHash("sha256").update(data).digest("hex")]);
    const key = options.key === undefined ? null : `${owner ?? ""}\n${checkName(options.key, "key", "invalid_input")}`;
    const origin = {
      key,
      fingerprint: key && digest(encodeValue([program.name, sorted(inputs), ...contents], "The inputs", limits)),
      owner: owner ?? null,
      source_hash: this.programs.hashOf(program),
      allow_code: program.source?.allowCode ? 1 : 0,
      subjects,
    };
    const planned = await planRun(
      program,
      files.length > 0 ? { ...given, files: describeAttachments(files) } : given,
      origin,
      this.engine,
    );
    const row = await store.transaction(async (tx) => {
      this.programs.saveSource(tx, program);
      const stored = (await this.engine.insert(tx, planned)) ? planned.row : await findRunByKey(tx, key);
      if (stored?.fingerprint !== origin.fingerprint) return stored;
      addSubjects(tx, subjects, { holder_id: stored.id, root_id: stored.id });
      if (stored !== planned.row) return stored;
      saveAttachments(tx, stored.id, files);
      if (original) addCopy(tx, original.root_id, stored.id);
      return stored;
    });
    if (row?.fingerprint !== origin.fingerprint) {
      throw new HandraiseError(
        "key_conflict",
        `Run ${row?.id} already has this key, with another flow or other inputs. Use a new key.`,
      );
    }
    return options.wait === false
      ? this.get(row.id)
      : keepingAlive(this.untilStopped(row, { isNew: row === planned.row }));
  }

  async get(id: string): Promise<Run> {
    return this.recordOf(await loadRun(this.foundation.store, id));
  }

  /** Newest first. */
  async list(filter: RunFilter = {}, owner?: string): Promise<Page<Run>> {
    refuseUnknownKeys(filter, ["status", "flow", "limit", "cursor"], "The filter", "invalid_input");
    await this.lifecycle.expireOverdue();
    const { items, next } = await listRuns(this.foundation.store, filter, { owner });
    return { items: await Promise.all(items.map((row) => this.recordOf(row))), next };
  }

  async state(id: string): Promise<Record<string, unknown>> {
    const { store } = this.foundation;
    const row = await loadRun(store, id);
    return View.empty.with(await loadEntries(store, row.id, (JSON.parse(row.head) as Head).live)).state();
  }

  async history(id: string): Promise<HistoryEntry[]> {
    const { foundation } = this;
    const row = await loadRun(foundation.store, id);
    return historyOf(foundation, branchOf(await loadFamily(foundation.store, row.root_id), row.id));
  }

  /** Resolves when the run waits or has ended, whichever process is executing it. */
  wait(id: string, limits: WaitOptions = {}): Promise<Run> {
    const { foundation } = this;
    const rest = async (over?: AbortSignal): Promise<Run> =>
      this.untilStopped(this.engine.held(id) ?? (await loadRun(foundation.store, id)), { over });
    if (limits.timeout === undefined && limits.signal === undefined) return keepingAlive(rest());
    return waitWithin(limits, foundation, `run ${id}`, rest);
  }

  /** As `wait`, but an interrupted run whose flow this process lacks is an error. */
  async resume(id: string): Promise<Run> {
    return keepingAlive(this.untilStopped(await loadRun(this.foundation.store, id), { mustTakeOver: true }));
  }

  /** Retries what failed, in the run and in its ancestors and descendants. */
  async retry(id: string, { by, wait = true }: { by?: string; wait?: boolean } = {}): Promise<Run> {
    const { store, audit } = this.foundation;
    const known = await loadRun(store, id);
    await store.transaction(async (tx) => {
      const family = await this.lockBranch(tx, known.root_id, known.root_id);
      const status = family.find((row) => row.id === known.id)?.status;
      if (status !== "failed") throw wrongStatus(known.id, status, "only a failed run can be retried");
      for (const row of family.filter((member) => member.status === "failed")) {
        const head: Head = JSON.parse(row.head);
        if (head.erasedAt) throw new HandraiseError("wrong_status", `Run ${row.id} was erased, and cannot be retried.`);
        clearFailure(head);
        audit.append(tx, { type: "run.retried", runId: row.id, actor: by });
        this.engine.wake(tx, { ...row, head: JSON.stringify(head) });
      }
    });
    return wait ? this.resume(known.id) : this.get(known.id);
  }

  /** Ends a run and its children, and withdraws their questions. */
  async cancel(id: string, { by, reason }: { by?: string; reason?: string } = {}): Promise<Run> {
    const { store, audit, clock } = this.foundation;
    checkTextSize(reason ?? "", "The reason", "reply", this.foundation.limits);
    const known = await loadRun(store, id);
    await store.transaction(async (tx) => {
      // Questions first, which is the order in which an answer takes its locks.
      for (const question of await loadOpenOfRoot(tx, known.root_id)) await lockQuestion(tx, question);
      const branch = await this.lockBranch(tx, known.root_id, known.id);
      const unfinished = branch.filter(({ status }) => status !== "completed" && status !== "cancelled");
      if (unfinished[0]?.id !== known.id) throw wrongStatus(known.id, branch[0]?.status, "it cannot be cancelled");
      for (const row of unfinished) {
        const idle = { holder: null, lease_until: null, wakes_at: null, fence: row.fence + 1, updated_at: clock.now() };
        const cancelled: RunRow = { ...row, ...idle, status: "cancelled", error: null };
        updateRun(tx, cancelled);
        audit.append(tx, { type: "run.cancelled", runId: row.id, actor: by, data: { reason } });
        await this.engine.onStopped(tx, cancelled);
        tx.afterCommit(() => this.engine.drop(row.id, lostRun(row.id)));
      }
      for (const open of await loadOpenOfRoot(tx, known.root_id)) {
        if (!unfinished.some((row) => row.id === open.runId)) continue;
        const question = await this.lifecycle.lock(tx, open);
        if (question.status === "open")
          await this.lifecycle.withdraw(tx, question, by ?? null, reason ?? "Its run was cancelled.");
      }
    });
    return this.get(known.id);
  }

  /**
   * Locks a run and its descendants, and gives them parents first, without their outputs. Children are read after their
   * parent's lock, so none is missed.
   */
  private async lockBranch(tx: Transaction, rootId: string, id: string): Promise<RunRow[]> {
    const locked = new Map<string, RunRow>();
    for (let pending = [id]; pending.length > 0; ) {
      for (const next of pending) {
        const row = await lockRun(tx, next);
        if (row) locked.set(next, { ...row, output: null });
      }
      const family = await loadFamily(tx, rootId);
      pending = family.filter((row) => locked.has(row.parent_id ?? "") && !locked.has(row.id)).map((row) => row.id);
    }
    return [...locked.values()];
  }

  /** Waits until the run, its ancestors and its descendants have all stopped. Executes any that need a worker. */
  private async untilStopped({ id, root_id }: RunRow, { isNew, mustTakeOver, over }: UntilStopped): Promise<Run> {
    const { engine } = this;
    const { store, jobs } = this.foundation;
    for (;;) {
      try {
        let left: StoppedRun | undefined;
        for (let work = engine.activeWork(root_id); work; work = engine.activeWork(root_id)) left = await work;
        // The last commit will do for the caller that started the run. Any other may have answered a question since.
        if (left?.row.id === id && (left.row.status === "completed" || (isNew && !this.isDue(left)))) {
          return toRun(left.row, [left.row], left.open);
        }
        const { family, open } = await this.read(root_id, id);
        const orphans = family.filter((row) => engine.needsWorker(row));
        const isStopped = orphans.length === 0 && family.every(({ status }) => status !== "running");
        const row = family.find((member) => member.id === id) ?? (await loadRun(store, id));
        if (engine.activeWork(root_id)) continue;
        if (isStopped || over?.aborted) return toRun(row, family, open);
        if (jobs.mode !== "none") for (const member of orphans) await engine.takeOver(member);
      } catch (error) {
        if (mustTakeOver || !isHandraiseError(error, "flow_unavailable")) throw error;
      }
      if (!engine.activeWork(root_id)) await this.nextChange();
    }
  }

  private isDue({ row, open }: StoppedRun): boolean {
    return this.engine.needsWorker(row) || open.some((question) => this.lifecycle.isOverdue(question));
  }

  private async nextChange(): Promise<void> {
    const changed = deferred();
    const unsubscribe = this.foundation.store.onChange(changed.resolve);
    const timer = setTimeout(changed.resolve, LOOK_AGAIN_MS);
    await changed.promise;
    clearTimeout(timer);
    unsubscribe();
  }

  private async recordOf(row: RunRow): Promise<Run> {
    if (row.status === "completed" || row.status === "cancelled") return toRun(row);
    const { family, open } = await this.read(row.root_id, row.id);
    return toRun(family.find(({ id }) => id === row.id) ?? row, family, open);
  }

  /** Expires any question whose deadline has passed, and then reads again. */
  private async read(rootId: string, shown: string): Promise<{ family: RunRow[]; open: StoredQuestion[] }> {
    const { store } = this.foundation;
    const family = await loadFamily(store, rootId, shown);
    const open = family.every(({ status }) => status === "completed") ? [] : await loadOpenOfRoot(store, rootId);
    const overdue = open.filter((question) => this.lifecycle.isOverdue(question));
    const expired = await Promise.all(overdue.map((question) => this.lifecycle.toRead(question)));
    return expired.every(({ status }) => status === "open") ? { family, open } : this.read(rootId, shown);
  }
}

/** Key order must not make equal inputs look different. */
function sorted(value: unknown, depth = 0): unknown {
  if (depth > 100) return value;
  if (Array.isArray(value)) return value.map((item) => sorted(item, depth + 1));
  if (!isRecord(value)) return value;
  const ordered = Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
  return mapFields(ordered, (field) => sorted(field, depth + 1));
}

function wrongStatus(id: string, status: string | undefined, consequence: string): HandraiseError {
  return new HandraiseError("wrong_status", `Run ${id} is ${status}, and ${consequence}.`, { details: { status } });
}
