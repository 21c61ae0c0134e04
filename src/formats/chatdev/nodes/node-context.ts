import { mkdirSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { withOverrides } from "../../../agents/scope.js";
import type { ToolContext } from "../../../agents/tools.js";
import { internalsOf, type StepServices } from "../../../flows/step-services.js";
import { loadAttachment } from "../../../questions/attachments.js";
import type { StepContext } from "../../../runs/step-context.js";
import { dataFolder, workspaceFolder } from "../../../tools/run-folder.js";
import { ATTACHMENTS } from "../../../tools/workspace.js";
import { collectArtifacts } from "../artifacts.js";
import type { FunctionContext, Functions } from "../functions.js";
import type { KeyedQueue } from "../keyed-queue.js";
import type { FileRef } from "../message.js";
import type { Task } from "../schedule/task.js";
import type { Graph, Node } from "../workflow/model.js";
import type { Environment } from "../workflow/variables.js";

/** A loaded workflow, with all that its steps share. */
export interface LoadedWorkflow {
  graph: Graph;
  folder: string;
  functions: Functions;
  environment: Environment;
  /** Lets one piece of code at a time work in each workspace. */
  workspaces: KeyedQueue;
  /** Whether any code or function could look into the workspace. */
  usesWorkspace: boolean;
}

/** What a node gets when it runs: its task, the engine's step, the workflow, and a workspace. */
export class NodeContext {
  readonly task: Task;
  /** The workflow, or the subgraph that the node is in. */
  readonly graph: Graph;
  readonly node: Node;
  /** The ids of the subgraph nodes that lead to the node, then its own. */
  readonly ids: string[] = [];
  readonly functions: Functions;
  readonly services: StepServices;

  constructor(
    readonly workflow: LoadedWorkflow,
    readonly step: StepContext,
  ) {
    this.task = step.input as Task;
    this.functions = workflow.functions;
    this.services = internalsOf(step).services;
    const [first = 0, ...inner] = this.task.path;
    this.graph = workflow.graph;
    this.node = this.graph.nodes[first] as Node;
    for (const index of inner) {
      this.ids.push(this.node.id);
      if (this.node.kind.type === "subgraph") this.graph = this.node.kind.graph;
      this.node = this.graph.nodes[index] as Node;
    }
    this.ids.push(this.node.id);
  }

  now(): number {
    return this.services.foundation.clock.now();
  }

  /** Logs and audits a problem that does not stop the run. */
  async warn(text: string): Promise<void> {
    const { audit, log } = this.services.foundation;
    const data = { step: this.node.id, message: this.workflow.environment.hide(text) };
    log.warn({ runId: this.step.runId, step: data.step }, data.message);
    await audit.record({ type: "step.warning", runId: this.step.runId, data });
  }

  inWorkspace<T>(use: (folder: string) => Promise<T>): Promise<T> {
    const folder = this.#workspace();
    return this.workflow.workspaces.run(folder, () => use(folder));
  }

  /** Puts stored files where the workflow's code can read them, if it has any. */
  async saveFiles(files: readonly FileRef[]): Promise<void> {
    if (files.length === 0 || !this.workflow.usesWorkspace) return;
    await this.inWorkspace(async (folder) => {
      await mkdir(join(folder, ATTACHMENTS), { recursive: true });
      for (const { id, name } of files) {
        const { data } = await loadAttachment(this.services.foundation.store, id);
        // Keeps the end of the name, which has the extension, at a length that any file system takes.
        const safeName = [...name.replace(/[\\/:*?"<>|]|^\./g, "_")].slice(-60).join("");
        await writeFile(join(folder, ATTACHMENTS, safeName), data);
      }
    });
  }

  forFunction(context: ToolContext): FunctionContext {
    const get = (): string => this.#workspace();
    return Object.defineProperty(withOverrides(context, {}), "workspace", { get }) as FunctionContext;
  }

  /** Keeps the files that have changed as attachments. A subgraph's node may have written to the run's report too. */
  async keepArtifacts(): Promise<void> {
    if (!this.workflow.usesWorkspace) return;
    for (const folder of new Set([this.workspaceFolder(), this.workspaceFolder(0)])) {
      const origin = { runId: this.step.runId, step: this.node.id, workspace: basename(folder) };
      const collect = (): Promise<string[]> => collectArtifacts(this.services.foundation, origin, folder);
      for (const warning of await this.workflow.workspaces.run(folder, collect)) await this.warn(warning);
    }
  }

  dataFolder(): string {
    return dataFolder(this.services.foundation.store, this.workflow.folder);
  }

  /** It may not exist yet. Copy 0 is the workflow itself. */
  workspaceFolder(copy = this.task.copy): string {
    return workspaceFolder(this.dataFolder(), this.step.runId, copy === 0 ? undefined : `subgraph-${copy}`);
  }

  #workspace(): string {
    const folder = this.workspaceFolder();
    mkdirSync(folder, { recursive: true });
    return folder;
  }
}
