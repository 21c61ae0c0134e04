import { basename } from "node:path";
import type { Program } from "../../runs/program.js";

/** Whether `task` is the only input, as in every ChatDev workflow. The protocol has no way to give any other. */
export async function takesOnlyTask(program: Program): Promise<boolean> {
  return Object.keys((await program.inputSchema?.())?.properties ?? {}).join() === "task";
}

/** The served flows that the protocol can start, by the names of their files. */
export async function workflowsOf(flows: ReadonlyMap<string, Program>): Promise<Map<string, Program>> {
  const workflows = new Map<string, Program>();
  for (const program of flows.values()) {
    const file = basename(program.source?.path ?? "");
    if (/\.ya?ml$/i.test(file) && (await takesOnlyTask(program))) workflows.set(file, program);
  }
  return workflows;
}
