/** `shadow` forecasts and keeps score, and leaves every question to people. `off` does nothing at all. */
export type AutopilotMode = "on" | "shadow" | "off";

/** Where autopilot stands on one kind of question. */
export interface AutopilotStatus {
  kind: string;
  /** The stricter of the kind's switch, the switch for all kinds, and `shadow` on the latest question. */
  mode: AutopilotMode;
  /** `ready`: the evidence lets it decide some questions. `awaiting_audit`: not until an audit confirms a guess. */
  state: "learning" | "ready" | "awaiting_audit";
  /** The ceiling of the latest question. Null before the first. */
  maxError: number | null;
  /** Decisions by people that it has learned from. */
  learned: number;
  decided: number;
  /** Questions that it could have decided and a person did, in an audit or in shadow. */
  audited: number;
  /** Audited questions where the person chose otherwise. Audits lean to the risky, so this overstates the error. */
  overruled: number;
  /** The share of recent forecasts that it is sure enough of. */
  coverage: number;
  estimatedError: number | null;
  /** When it last saw people's behaviour change, or a decision was marked wrong. */
  steppedBackAt: string | null;
  /** Its decisions that are marked wrong and count against the ceiling. */
  markedWrong: number;
  /** Each outcome that it has guessed, if the latest question had `maxErrorFor`. */
  outcomes: Array<{ outcome: string; maxError: number; coverage: number; estimatedError: number | null }>;
}

export interface AutopilotApi {
  /** Every kind that has used autopilot or has a switch set, or only the given one. */
  status(kind?: string): Promise<AutopilotStatus[]>;
  /** Switches one kind, or all, in every process. It never turns autopilot on for a question that did not ask for it. */
  setMode(mode: AutopilotMode, options?: { kind?: string; by?: string }): Promise<void>;
  /** Forgets all that was learned about a kind, as after a change of policy. */
  reset(kind: string, options?: { by?: string }): Promise<void>;
}
