import { isHandraiseError, messageOf } from "../../../base/errors.js";
import { findAll } from "../../../expressions/pattern-matching.js";
import { SAVE_AND_RUN, UPPERCASE } from "../functions.js";
import { type Message, textOf } from "../message.js";
import type { EdgeTraversal } from "../schedule/task.js";
import type { Edge, Extraction, Processor } from "../workflow/model.js";
import { holds } from "./conditions.js";
import type { NodeContext } from "./node-context.js";
import { saveAndRun, sourceFilesIn } from "./save-and-run.js";

/** Tries each output on each of the node's edges. It is a step's work because conditions and processors run code. */
export async function route(outputs: readonly Message[], context: NodeContext): Promise<EdgeTraversal[]> {
  const crossings: EdgeTraversal[] = [];
  for (const [output, message] of outputs.entries()) {
    for (const edge of context.node.outgoing) {
      const { condition, carryData, processor } = context.graph.edges[edge] as Edge;
      if (!(await holds(condition, message, context.functions.conditions))) continue;
      const text = carryData && processor ? await process(processor, textOf(message), context) : undefined;
      crossings.push(text === undefined ? { output, edge } : { output, edge, text });
    }
  }
  return crossings;
}

/** The new text; undefined to leave the message as it is, or null to drop it. */
async function process(processor: Processor, text: string, context: NodeContext): Promise<string | null | undefined> {
  if (processor.type === "regex_extract") return extract(processor, text);
  const { name } = processor;
  const { step } = context;
  if (name === UPPERCASE) return text.toUpperCase();
  const files = name === SAVE_AND_RUN ? sourceFilesIn(text) : undefined;
  if (files?.length === 0) return undefined;
  return step.once(`process ${name}`, async () => {
    try {
      if (files) return await context.inWorkspace((folder) => saveAndRun(files, folder, step.signal));
      const result: unknown = await context.functions.processors.get(name)?.(text, context.forFunction(step));
      if (typeof result === "string" || result === null) return result;
      throw new TypeError(`it returned a value of type ${typeof result}, and not text or null`);
    } catch (error) {
      step.signal.throwIfAborted();
      if (files && isHandraiseError(error)) throw error;
      await context.warn(`The processor "${name}" failed, so the message passed unchanged: ${messageOf(error)}`);
      return undefined;
    }
  });
}

function extract(extraction: Extraction, text: string): string | null | undefined {
  const { pattern, group, template, multiple, onNoMatch } = extraction;
  const found = group === undefined ? [] : findAll(pattern, text, group).filter((match) => match !== undefined);
  if (found.length === 0) return { pass: undefined, drop: null, default: extraction.defaultValue }[onNoMatch];
  return found
    .slice(0, multiple ? undefined : 1)
    .map((match) => template?.replaceAll("{match}", () => match) ?? match)
    .join("\n");
}
