import type { Forecast } from "../../questions/notes.js";
import { Calibration, type CalibrationState, type OperatingPoint } from "./calibration.js";
import { type Ceilings, ceilingOf } from "./ceilings.js";
import { Classifier, type ClassifierInput, type ClassifierState } from "./classifier.js";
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

export interface PredictorState {
  classifier: ClassifierState;
  overall: CalibrationState;
  byOutcome: Array<[string, CalibrationState]>;
  drift: number[];
  unaudited: number;
}

const LEAST_AUDIT_SHARE = 0.025;
const AUDITS_PER_RISK = 0.25;
/** People see at least this share of all questions, however easy those are. */
const LEAST_ASKED_SHARE = 0.1;
/** Decisions in a row after which autopilot waits for an audit to confirm a guess. */
const LONGEST_UNAUDITED = 200;

/** All that is known of one kind of question. Pure: its state follows from the cases it is shown, in order. */
export class Predictor {
  readonly classifier: Classifier;
  overall: Calibration;
  /** By the outcome that was guessed. Always kept, so that a ceiling for one outcome can be set at any time. */
  readonly byOutcome: Map<string, Calibration>;
  private readonly drift: DriftWatch;
  private unaudited: number;

  constructor(state?: PredictorState) {
    this.classifier = new Classifier(state?.classifier);
    this.overall = new Calibration(state?.overall);
    this.byOutcome = new Map(state?.byOutcome.map(([outcome, own]) => [outcome, new Calibration(own)]));
    this.drift = new DriftWatch(state?.drift);
    this.unaudited = state?.unaudited ?? 0;
  }

  /** Not a copy: store it before the next case is observed. */
  get state(): PredictorState {
    return {
      classifier: this.classifier.state,
      overall: this.overall.state,
      byOutcome: [...this.byOutcome].map(([outcome, { state }]) => [outcome, state]),
      drift: this.drift.sums,
      unaudited: this.unaudited,
    };
  }

  observe({ id, forecast, label, input }: SettledCase): "drifted" | "steady" {
    const drifted = forecast !== undefined && this.check(id, forecast, label);
    if (drifted) {
      this.overall = new Calibration();
      this.byOutcome.clear();
      this.classifier.decay();
    }
    if (input && label !== undefined) this.classifier.learn(id, input, label);
    return drifted ? "drifted" : "steady";
  }

  /** Takes a verdict on one of its decisions. True when it steps back: it decides no more until an audit confirms a guess. */
  mark(id: string, isWrong: boolean): boolean {
    if (!this.overall.decisions.mark(id, isWrong)) return false;
    for (const { decisions } of this.byOutcome.values()) decisions.mark(id, isWrong);
    if (isWrong) this.unaudited = LONGEST_UNAUDITED;
    return isWrong;
  }

  /** Undefined where it has no guess worth checking: the question is unlike any before, or the guess is not allowed. */
  predict(input: ClassifierInput, allowed: (label: string) => boolean, ceilings: Ceilings): Prediction | undefined {
    const guess = this.classifier.isFamiliar(input.features) ? this.classifier.guess(input) : undefined;
    if (!guess || !allowed(guess.label)) return undefined;
    const calibration = ceilings.maxErrorFor ? this.calibrationOf(guess.label) : this.overall;
    const risk = calibration.risk(guess.confidence) ?? null;
    const operatingPoint = calibration.operatingPoint(ceilingOf(ceilings, guess.label));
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

  get awaitsAudit(): boolean {
    return this.unaudited >= LONGEST_UNAUDITED;
  }

  private calibrationOf(outcome: string): Calibration {
    const calibration = this.byOutcome.get(outcome) ?? new Calibration();
    this.byOutcome.set(outcome, calibration);
    return calibration;
  }

  /** True when this case shows that behaviour has changed. */
  private check(
    id: string,
    { label: guess, confidence, risk, licensed }: Forecast,
    label: string | undefined,
  ): boolean {
    const calibrations = [this.overall, this.calibrationOf(guess)];
    if (label === undefined) {
      for (const calibration of calibrations) calibration.decided(id, confidence, risk ?? 0);
      this.unaudited++;
      return false;
    }
    for (const calibration of calibrations) calibration.checked(confidence, label !== guess);
    // An audit that overrules it is no reason to resume.
    if (licensed && label === guess) this.unaudited = 0;
    return risk !== null && this.drift.observe(risk, label !== guess);
  }
}
