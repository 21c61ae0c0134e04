import type { Forecast } from "../../questions/notes.js";
import { Calibration, type Licence } from "./calibration.js";
import { DriftWatch } from "./drift.js";
import { type Input, Learner } from "./learner.js";

/** A settled question: a person's decision to learn from, a forecast, or both. */
export interface Case {
  id: string;
  forecast?: Forecast;
  /** What a person decided. Absent where autopilot did. */
  label?: string;
  input?: Input;
}

export interface Judgement {
  forecast: Forecast;
  /** Present when the forecast is licensed. */
  licence?: Licence;
  /** The chance with which a licensed question must still go to a person. */
  auditShare: number;
}

const LEAST_AUDIT_SHARE = 0.025;
const AUDITS_PER_RISK = 0.25;
/** People see at least this share of all questions, however easy those are. */
const LEAST_ASKED_SHARE = 0.1;
/** Decisions in a row after which autopilot waits for an audit to be answered. */
const LONGEST_UNAUDITED = 200;

/** All that is known of one kind of question. Pure: its state follows from the cases it is shown, in order. */
export class Pilot {
  readonly learner = new Learner();
  private calibration = new Calibration();
  private readonly drift = new DriftWatch();
  private unaudited = 0;

  observe({ id, forecast, label, input }: Case): "drifted" | "steady" {
    const drifted = forecast !== undefined && this.check(forecast, label);
    if (drifted) {
      this.calibration = new Calibration();
      this.learner.loosen();
    }
    if (input && label !== undefined) this.learner.learn(id, input, label);
    return drifted ? "drifted" : "steady";
  }

  /** Undefined where it has no guess worth checking: the question is unlike any before, or the guess is not allowed. */
  judge(input: Input, allowed: (label: string) => boolean, maxError: number): Judgement | undefined {
    const guess = this.learner.isFamiliar(input.features) ? this.learner.guess(input) : undefined;
    if (!guess || !allowed(guess.label)) return undefined;
    const risk = this.calibration.risk(guess.confidence) ?? null;
    const licence = this.licence(maxError);
    if (!licence || guess.confidence < licence.threshold) {
      return { forecast: { ...guess, risk, licensed: false }, auditShare: 1 };
    }
    // Riskier guesses are audited more: they say most about the error, and teach most.
    const usual = Math.max(
      LEAST_AUDIT_SHARE,
      (risk ?? 1) * AUDITS_PER_RISK,
      LEAST_ASKED_SHARE - (1 - licence.coverage),
    );
    const auditShare = this.awaitsAudit ? 1 : Math.max(usual, this.drift.auditShare);
    return { forecast: { ...guess, risk, licensed: true }, licence, auditShare };
  }

  licence(maxError: number): Licence | undefined {
    return this.calibration.licence(maxError);
  }

  get awaitsAudit(): boolean {
    return this.unaudited >= LONGEST_UNAUDITED;
  }

  /** True when this case shows that behaviour has changed. */
  private check({ label: guess, confidence, risk, licensed }: Forecast, label: string | undefined): boolean {
    if (label === undefined) {
      this.calibration.decided(confidence, risk ?? 0);
      this.unaudited++;
      return false;
    }
    this.calibration.checked(confidence, label !== guess);
    if (licensed) this.unaudited = 0;
    return risk !== null && this.drift.observe(risk, label !== guess);
  }
}
