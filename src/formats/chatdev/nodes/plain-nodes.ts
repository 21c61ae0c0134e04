import type { Message } from "../message.js";
import type { Task, TaskResult } from "../schedule/task.js";
import type { LoopTimer, NodeKind } from "../workflow/model.js";

type PlainKind = Extract<NodeKind, { type: "passthrough" | "literal" | "loop_counter" | "loop_timer" }>;

/** The nodes that need nothing but their task and the time. */
export function runPlainNode(kind: PlainKind, source: string, task: Task, now: number): TaskResult {
  const { inputs, count } = task;
  switch (kind.type) {
    case "passthrough":
      if (inputs.length === 0) return { outputs: [{ role: "user", text: "", source }] };
      return { outputs: kind.onlyLast ? inputs.slice(-1) : inputs };
    case "literal":
      return { outputs: [{ role: kind.role, text: kind.content, source, pinned: true }] };
    case "loop_counter": {
      const isDue = kind.resets ? count % kind.limit === 0 : count >= kind.limit;
      return { outputs: isDue ? [{ role: "assistant", text: kind.message, source }] : [] };
    }
    case "loop_timer":
      return runTimer(kind, { role: "assistant", text: kind.message, source }, task, now);
  }
}

function runTimer(kind: LoopTimer, alarm: Message, task: Task, now: number): TaskResult {
  const timer = task.timer ?? { since: now, emitted: false };
  const isDue = now - timer.since >= kind.milliseconds && !(kind.passthrough && timer.emitted);
  if (!isDue) return { outputs: kind.passthrough ? task.inputs : [], timer };
  // As in ChatDev, only the first expiry restarts the clock.
  return { outputs: [alarm], timer: { since: kind.resets && !timer.emitted ? now : timer.since, emitted: true } };
}
