// The inbox's bundle holds this file too, so it imports nothing that needs Node.
import type { Decision } from "./types.js";

type Made = Pick<Decision, "source" | "by" | "evidence">;

/** The rule and its version, or the grant, that made a decision. */
export function deciderOf({ source, evidence }: Made): { rule?: string; version?: number; grant?: string } {
  return source === "rule" || source === "grant" ? (evidence as ReturnType<typeof deciderOf>) : {};
}

/** What decided in a person's place, in words that follow "by". Undefined where people decided. */
export function automaticDecider(decision: Made): string | undefined {
  const { source, by } = decision;
  if (source === "rule") return `the rule "${deciderOf(decision).rule}"`;
  if (source === "grant") return `a grant from ${by}`;
  if (source === "autopilot") return "autopilot";
  return source === "default" && by === null ? "its deadline" : undefined;
}

/** Who or what decided, in words that follow "by". Under a quorum, that is everyone who agreed. */
export function whoDecided(decision: Decision): string {
  const agreed = decision.answers.filter(({ outcome }) => outcome === decision.outcome).map(({ by }) => by);
  return automaticDecider(decision) ?? (agreed.join(", ") || String(decision.by));
}
