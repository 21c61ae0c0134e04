import { didYouMean } from "../../base/suggest.js";
import type { Path } from "../files/document.js";
import type { Loading } from "./loading.js";
import type { ConditionData } from "./schema/flow.js";

/** How one step is connected. */
export interface Wire {
  readonly name: string;
  readonly start?: boolean | ConditionData | null | undefined;
  readonly listen?: ConditionData | null | undefined;
  /** What it can signal beside its name; undefined where that is known only when it runs. */
  readonly labels: readonly string[] | undefined;
  /** False for a step with keys that could not be read, about which nothing more should be guessed. */
  readonly isWhole: boolean;
}

const MOST_LISTED = 12;

/** Reports what would make a step never run, or run without end. */
export function checkWiring(wires: readonly Wire[], loading: Loading): void {
  const known = new Set(wires.flatMap(({ name, labels = [] }) => [name, ...labels]));
  const isOpen = wires.some(({ labels }) => labels === undefined);
  if (wires.every(({ start, isWhole }) => !start && isWhole)) {
    loading.report(["methods"], 'No step starts the flow. Give the first one "start: true".');
  }
  for (const { name, start, listen, isWhole } of wires) {
    const at = ["methods", name];
    if (start && listen) {
      loading.frown([...at, "listen"], 'A start ignores "listen". Put the work in a step that listens to {or: [...]}.');
    }
    if (!start && !listen && isWhole) loading.frown(at, 'This step never runs. Give it "start: true" or a "listen".');
    const key = start ? "start" : "listen";
    for (const [signal, path] of signalsOf(start || listen, [...at, key])) {
      const others = [...known].filter((other) => other !== name);
      if (signal === name) {
        loading.report(path, "A step cannot listen to its own name. If that is an outcome, rename the step.");
      } else if (!known.has(signal)) {
        const suggestion = didYouMean(signal, others);
        const listed = others.length <= MOST_LISTED ? ` There are: ${others.join(", ")}.` : "";
        if (!isOpen) loading.report(path, `No step or outcome is named "${signal}".${suggestion || listed}`);
        else if (suggestion) loading.warn(path, `Only a router without "emit" could signal "${signal}".${suggestion}`);
      }
    }
  }
}

export function signalsOf(condition: Wire["start"], path: Path = []): [signal: string, path: Path][] {
  if (typeof condition === "string") return [[condition, path]];
  if (!condition || condition === true) return [];
  return Object.entries(condition).flatMap(([operator, branches]) =>
    branches.flatMap((branch, index) => signalsOf(branch, [...path, operator, index])),
  );
}
