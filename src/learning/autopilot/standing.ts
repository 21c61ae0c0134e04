import type { Calibration } from "./calibration.js";
import { type Ceilings, ceilingOf } from "./ceilings.js";
import type { Predictor } from "./predictor.js";
import type { AutopilotStatus } from "./types.js";

type Standing = Pick<AutopilotStatus, "state" | "coverage" | "estimatedError" | "markedWrong" | "outcomes">;
type Figures = Pick<AutopilotStatus, "coverage" | "estimatedError">;

/** What a predictor may decide under these ceilings, and how well. */
export function standingOf({ overall, byOutcome, awaitsAudit }: Predictor, ceilings: Ceilings): Standing {
  const outcomes: Standing["outcomes"] = [];
  let [covered, mistakes] = [0, 0];
  for (const [outcome, calibration] of ceilings.maxErrorFor ? byOutcome : []) {
    const maxError = ceilingOf(ceilings, outcome);
    const figures = figuresOf(calibration, maxError);
    outcomes.push({ outcome, maxError, ...figures });
    covered += calibration.questions * figures.coverage;
    mistakes += calibration.questions * figures.coverage * (figures.estimatedError ?? 0);
  }
  const { coverage, estimatedError } = !ceilings.maxErrorFor
    ? figuresOf(overall, ceilings.maxError)
    : covered > 0
      ? { coverage: covered / overall.questions, estimatedError: mistakes / covered }
      : unlicensed(overall);
  const state = coverage === 0 ? "learning" : awaitsAudit ? "awaiting_audit" : "ready";
  return { state, coverage, estimatedError, markedWrong: overall.decisions.state.marked, outcomes };
}

function figuresOf(calibration: Calibration, maxError: number): Figures {
  const { coverage, estimatedError } = calibration.operatingPoint(maxError) ?? unlicensed(calibration);
  return { coverage, estimatedError };
}

/** While it decides nothing, all that is known of its error is what verdicts have shown. */
function unlicensed({ decisions }: Calibration): Figures {
  return { coverage: 0, estimatedError: decisions.markedError().share || null };
}
