import { Decisions, type DecisionsState } from "./decisions.js";
import { fitRiskCurve, type RiskCurve } from "./risk-curve.js";

/** The threshold at which autopilot may decide under one ceiling on its error, and what to expect of it. */
export interface OperatingPoint {
  /** The least confidence at which it may decide. */
  threshold: number;
  /** The share of recent questions at or above the threshold. */
  coverage: number;
  estimatedError: number;
  /** The running error, with a margin for uncertainty. It is never above the ceiling. */
  errorBound: number;
  /** How many guesses at or above the threshold people have checked. */
  checked: number;
}

export interface CalibrationState {
  checks: Array<{ confidence: number; wrong: boolean; at: number }>;
  traffic: number[];
  questions: number;
  decisions: DecisionsState;
}

/** Checks older than this many questions are dropped. */
export const CHECK_WINDOW = 10_000;
const MOST_CHECKS = 4000;
const FEWEST_CHECKS = 20;
const TRAFFIC_WINDOW = 600;
const STANDARD_ERRORS = 2.2;
/** With no mistake in n checks, the error is under this / n with 90% confidence. */
const CLEAN_RECORD = 2.3;
/** A guess that is this likely to be wrong is never used, however good the average. */
const WORST_SINGLE_RISK = 0.3;
/** The running error is forecast this many decisions ahead. */
const HORIZON = 100;
/** The least safety margin on the estimated error, however far under the ceiling earlier decisions stayed. */
const LEAST_STANDARD_ERRORS = 0.15;
/** Over this many decisions, the safety margin narrows to `LEAST_STANDARD_ERRORS`. */
const EXPERIENCED_AFTER = 5000;

/** Turns confidences into risks, from the guesses that people have checked, and finds the threshold for a ceiling. */
export class Calibration {
  readonly decisions: Decisions;
  questions: number;
  private readonly checks: CalibrationState["checks"];
  private readonly traffic: number[];
  private changesSinceFit = 0;
  private fit: { curve: RiskCurve; operatingPoints: Map<number, OperatingPoint | undefined> } | undefined;

  constructor(state?: CalibrationState) {
    this.decisions = new Decisions(state?.decisions);
    this.questions = state?.questions ?? 0;
    this.checks = state?.checks ?? [];
    this.traffic = state?.traffic ?? [];
  }

  get state(): CalibrationState {
    return { checks: this.checks, traffic: this.traffic, questions: this.questions, decisions: this.decisions.state };
  }

  /** Records a guess that a person's decision has checked. */
  checked(confidence: number, wrong: boolean): void {
    this.count(confidence);
    if (!wrong) this.decisions.confirm();
    this.checks.push({ confidence, wrong, at: this.questions });
    while (this.checks.length > MOST_CHECKS || (this.checks[0]?.at ?? Infinity) <= this.questions - CHECK_WINDOW) {
      this.checks.shift();
    }
    // One more check hardly moves a large fit, unless it is a mistake where few were expected.
    const surprise = wrong && (this.fit?.curve.risk(confidence) ?? 0) < 0.1;
    if (surprise || ++this.changesSinceFit > this.checks.length / 40) this.fit = undefined;
  }

  /** Records a decision that autopilot made, with its forecast risk. */
  decided(id: string, confidence: number, risk: number): void {
    this.count(confidence);
    this.decisions.add(id, risk);
  }

  /** The chance that a guess with this confidence is wrong, once there are checks enough to say. */
  risk(confidence: number): number | undefined {
    return this.fitted()?.curve.risk(confidence);
  }

  /** Undefined while no threshold holds the ceiling. Marked mistakes that were not forecast use up a part of it. */
  operatingPoint(maxError: number): OperatingPoint | undefined {
    const { share, unforeseen } = this.decisions.markedError();
    const point = share < maxError ? this.forecastPoint(maxError - unforeseen) : undefined;
    if (!point) return undefined;
    return { ...point, estimatedError: point.estimatedError + unforeseen, errorBound: point.errorBound + unforeseen };
  }

  private forecastPoint(maxError: number): OperatingPoint | undefined {
    const fit = this.fitted();
    if (fit && !fit.operatingPoints.has(maxError))
      fit.operatingPoints.set(maxError, this.widestOperatingPoint(fit.curve, maxError));
    return fit?.operatingPoints.get(maxError);
  }

  private count(confidence: number): void {
    this.questions++;
    if (this.traffic.push(confidence) > TRAFFIC_WINDOW) this.traffic.shift();
  }

  private fitted(): Calibration["fit"] {
    if (this.fit || this.checks.length < FEWEST_CHECKS) return this.fit;
    this.changesSinceFit = 0;
    const checks = this.checks.map(({ confidence, wrong, at }) => ({
      confidence,
      wrong,
      age: (this.questions - at) / CHECK_WINDOW,
    }));
    this.fit = { curve: fitRiskCurve(checks, this.traffic.slice(-100)), operatingPoints: new Map() };
    return this.fit;
  }

  /** Lowers the threshold through recent confidences, and keeps the lowest at which the bound holds. */
  private widestOperatingPoint(curve: RiskCurve, maxError: number): OperatingPoint | undefined {
    const traffic = Float64Array.from(this.traffic).sort().reverse();
    const checked = Float64Array.from(this.checks, ({ confidence }) => confidence)
      .sort()
      .reverse();
    let operatingPoint: OperatingPoint | undefined;
    const spent = this.decisions.totalRisk;
    const inexperience = Math.max(0, 1 - this.decisions.size / EXPERIENCED_AFTER);
    const caution = LEAST_STANDARD_ERRORS + inexperience * STANDARD_ERRORS;
    let [risks, checks] = [0, 0];
    const slope: number[] = [];
    for (const [index, threshold] of traffic.entries()) {
      const count = index + 1;
      const risk = curve.risk(threshold);
      if (risk > WORST_SINGLE_RISK) break;
      risks += risk;
      curve.addSlope(threshold, slope);
      while ((checked[checks] ?? -1) >= threshold) checks++;
      if (traffic[count] === threshold || checks < CLEAN_RECORD / maxError) continue;
      const estimatedError = risks / count;
      const uncertainty = curve.standardError(slope) / risks;
      // Earlier decisions that stayed well under the ceiling leave room for a thinner margin now.
      const running = (spent + HORIZON * estimatedError) / (this.decisions.size + HORIZON);
      const expected = Math.min(running, estimatedError);
      const chance = Math.sqrt(expected / (this.decisions.size + HORIZON));
      const errorBound = expected + STANDARD_ERRORS * Math.hypot(expected * uncertainty, chance);
      if (errorBound <= maxError && estimatedError * (1 + caution * uncertainty) <= maxError) {
        operatingPoint = { threshold, coverage: count / traffic.length, estimatedError, errorBound, checked: checks };
      }
    }
    return operatingPoint;
  }
}
