/** One of autopilot's own decisions. */
export interface OwnDecision {
  id: string;
  risk: number;
  /** Present while it is marked wrong: how many guesses people had confirmed when it was marked. */
  markedAt?: number;
}

export interface DecisionsState {
  latest: OwnDecision[];
  confirmed: number;
  marked: number;
}

/** The error that verdicts have shown. */
export interface MarkedError {
  share: number;
  /** The part of `share` that the forecast risks had not allowed for. */
  unforeseen: number;
}

const REMEMBERED = 10_000;
/** The short spans keep a long good record from hiding a run of mistakes. */
const SPANS = [100, 1000, REMEMBERED];

/**
 * Autopilot's latest decisions, and which of them are marked wrong. People choose what to mark, so marks are no random
 * sample: they set a floor under the error, and never feed the risk curve or earn a licence.
 */
export class Decisions {
  constructor(readonly state: DecisionsState = { latest: [], confirmed: 0, marked: 0 }) {}

  get size(): number {
    return this.state.latest.length;
  }

  get totalRisk(): number {
    return this.state.latest.reduce((sum, { risk }) => sum + risk, 0);
  }

  add(id: string, risk: number): void {
    const { state } = this;
    if (state.latest.push({ id, risk }) > REMEMBERED && state.latest.shift()?.markedAt !== undefined) state.marked--;
  }

  /** A person decided as it had guessed. These dilute earlier marks, or it could never resume after stepping back. */
  confirm(): void {
    this.state.confirmed++;
  }

  /** False for a decision that is not among these. */
  mark(id: string, isWrong: boolean): boolean {
    const decision = this.state.latest.find((one) => one.id === id);
    if (!decision) return false;
    this.state.marked += Number(isWrong) - Number(decision.markedAt !== undefined);
    decision.markedAt = isWrong ? this.state.confirmed : undefined;
    return true;
  }

  /** In the span where it is worst. */
  markedError(): MarkedError {
    const { latest, confirmed, marked } = this.state;
    const worst = { share: 0, unforeseen: 0 };
    if (marked === 0) return worst;
    for (const span of SPANS) {
      const decisions = latest.slice(-span);
      let [wrong, risks, lastMark] = [0, 0, 0];
      for (const { risk, markedAt } of decisions) {
        risks += risk;
        if (markedAt !== undefined) [wrong, lastMark] = [wrong + 1, Math.max(lastMark, markedAt)];
      }
      const total = decisions.length + confirmed - lastMark;
      worst.share = Math.max(worst.share, wrong / total);
      worst.unforeseen = Math.max(worst.unforeseen, (wrong - risks) / total);
    }
    return worst;
  }
}
