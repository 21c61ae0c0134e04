import type { Forecast } from "../../questions/notes.js";
import { Calibration, type OperatingPoint } from "./calibration.js";
import { Classifier, type ClassifierInput } from "./classifier.js";
import { DriftWatch } from "./drift.js";

/** A settled question: a person's decision to learn from, a forecast, or both. */
export interface SettledCase {
  id: string;
  forecast?: Forecast;
  /** What a person decided. Absent where autopilot did. */
  label?: string;
  input?: ClassifierInput;
}

export interface Prediction {
  forecast: Forecast;
  /** Present when the forecast is confident enough to decide the question. */
  operatingPoint?: OperatingPoint;
  /** The chance with which the question must go to a person all the same. */
  auditShare: number;
}

const LEAST_AUDIT_SHARE = 0.025;
const AUDITS_PER_RISK = 0.25;
/** People see at least this share of all questions, however easy those are. */
const LEAST_ASKED_SHARE = 0.1;
/** Decisions in a row after which autopilot waits for an audit to be answered. */
const LONGEST_UNAUDITED = 200;

/** All that is known of one kind of question. Pure: its state follows from the cases it is shown, in order. */
export class Predictor {
  readonly classifier = new Classifier();
  private calibration = new Calibration();
  private readonly drift = new DriftWatch();
  private unaudited = 0;

  observe({ id, forecast, label, input }: SettledCase): "drifted" | "steady" {
    const drifted = forecast !== undefined && this.check(forecast, label);
    if (drifted) {
      this.calibration = new Calibration();
      this.classifier.decay();
    }
    if (input && label !== undefined) this.classifier.learn(id, input, label);
    return drifted ? "drifted" : "steady";
  }

  /** Undefined where it has no guess worth checking: the question is unlike any before, or the guess is not allowed. */
  predict(input: ClassifierInput, allowed: (label: string) => boolean, maxError: number): Prediction | undefined {
    const guess = this.classifier.isFamiliar(input.features) ? this.classifier.guess(input) : undefined;
    if (!guess || !allowed(guess.label)) return undefined;
    const risk = this.calibration.risk(guess.confidence) ?? null;
    const operatingPoint = this.operatingPoint(maxError);
    if (!operatingPoint || guess.confidence < operatingPoint.threshold) {
      return { forecast: { ...guess, risk, licensed: false }, auditShare: 1 };
    }
    // Riskier guesses are audited more: they say most about the error, and teach most.
    const usual = Math.max(
      LEAST_AUDIT_SHARE,
      (risk ?? 1) * AUDITS_PER_RISK,
      LEAST_ASKED_SHARE - (1 - operatingPoint.coverage),
    );
    const auditShare = this.awaitsAudit ? 1 : Math.max(usual, this.drift.auditShare);
    return { forecast: { ...guess, risk, licensed: true }, operatingPoint, auditShare };
  }

  operatingPoint(maxError: number): OperatingPoint | undefined {
    return this.calibration.operatingPoint(maxError);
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
