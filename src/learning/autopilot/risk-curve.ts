/** A guess that a person's decision has checked. */
export interface CheckedGuess {
  confidence: number;
  wrong: boolean;
  /** From 0, for the latest question, to 1, for the oldest that still counts. */
  age: number;
}

/** The chance that a guess made now is wrong, by its confidence. */
export interface RiskCurve {
  risk(confidence: number): number;
  /** Adds to `sum` how the risk at this confidence moves with each coefficient. */
  addSlope(confidence: number, sum: number[]): void;
  /** The standard error of a sum of risks that has this slope. */
  standardError(slope: readonly number[]): number;
}

type Vector = readonly number[];

const PRIOR_PRECISION = [0.01, 0.05, 10, 25];
/** Until checks say otherwise, the curve is taken to flatten past its bend. */
const PRIOR_MEAN = [0, 0, 1, 0];
const BEND = 4;
const HIGHEST_CONFIDENCE = 12;
const PRIOR_MISTAKES = 0.1;
const MOST_STEPS = 40;
const LONGEST_STEP = 2;

/** The bend lets the curve level off, as it does where people disagree. Age accounts for the classifier's progress. */
function basis(confidence: number, age = 0): Vector {
  const level = Math.min(confidence, HIGHEST_CONFIDENCE) / BEND;
  return [1, level, Math.max(0, level - 1), age];
}

/**
 * Fits a logistic curve by Newton's method. As a prior, a tenth of a mistake is spread over the `typical` confidences, so
 * that a record with no mistakes still has a risk.
 */
export function fitRiskCurve(checks: readonly CheckedGuess[], typical: readonly number[]): RiskCurve {
  const points = [
    ...checks.map(({ confidence, wrong, age }) => ({ x: basis(confidence, age), y: Number(wrong), weight: 1 })),
    ...typical.map((confidence) => ({ x: basis(confidence), y: 1, weight: PRIOR_MISTAKES / typical.length })),
  ];
  const coefficients = [...PRIOR_MEAN];
  let covariance: Vector[] = [];
  const riskAt = (x: Vector): number => 1 / (1 + Math.exp(-dot(coefficients, x)));
  for (let turn = 0; turn < MOST_STEPS; turn++) {
    const gradient = coefficients.map(
      (value, i) => ((PRIOR_MEAN[i] as number) - value) * (PRIOR_PRECISION[i] as number),
    );
    const curvature = diagonal(PRIOR_PRECISION);
    for (const { x, y, weight } of points) {
      const risk = riskAt(x);
      addTo(gradient, x, weight * (y - risk));
      for (let i = 0; i < x.length; i++)
        addTo(curvature[i] as number[], x, weight * risk * (1 - risk) * (x[i] as number));
    }
    covariance = inverse(curvature);
    const step = covariance.map((row) => dot(row, gradient));
    const length = Math.hypot(...step);
    addTo(coefficients, step, Math.min(1, LONGEST_STEP / length));
    if (length < 0.01) break;
  }
  return {
    risk: (confidence) => riskAt(basis(confidence)),
    addSlope(confidence, sum) {
      const x = basis(confidence);
      const risk = riskAt(x);
      addTo(sum, x, risk * (1 - risk));
    },
    standardError: (slope) =>
      Math.sqrt(
        dot(
          slope,
          covariance.map((row) => dot(row, slope)),
        ),
      ),
  };
}

function dot(a: Vector, b: Vector): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += (a[i] as number) * (b[i] as number);
  return sum;
}

function addTo(sum: number[], vector: Vector, scale: number): void {
  for (let i = 0; i < vector.length; i++) sum[i] = (sum[i] ?? 0) + (vector[i] as number) * scale;
}

function diagonal(values: Vector): number[][] {
  return values.map((value, row) => values.map((_, column) => (row === column ? value : 0)));
}

/** Gauss-Jordan elimination. The matrix is positive definite, so no pivot is zero. */
function inverse(matrix: readonly Vector[]): Vector[] {
  const identity = diagonal(matrix.map(() => 1));
  const rows = matrix.map((row, i) => [...row, ...(identity[i] as Vector)]);
  for (const [i, row] of rows.entries()) {
    const pivot = row.map((value) => value / (row[i] as number));
    for (const other of rows) addTo(other, pivot, Number(other === row) - (other[i] as number));
  }
  return rows.map((row) => row.slice(matrix.length));
}
