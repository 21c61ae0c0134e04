/** A sudden change and a mild one, as the share of decisions that have changed. */
const CHANGED_SHARES = [0.3, 0.06];
/** No single mistake may be enough for an alarm. */
const LEAST_RISK = 0.005;
const MORE_AUDITS_AT = 3;
const ALL_AUDITED_AT = 6;
const ALARM_AT = 9;

/** Watches for more mistakes than were forecast, with cumulative sums of the log-likelihood ratio. */
export class DriftWatch {
  constructor(public sums: number[] = CHANGED_SHARES.map(() => 0)) {}

  /** Takes the risk that was forecast for a guess and how it turned out. True when behaviour has changed. */
  observe(forecast: number, wrong: boolean): boolean {
    const risk = Math.max(forecast, LEAST_RISK);
    this.sums = CHANGED_SHARES.map((share, at) => {
      const ratio = wrong ? (risk + (1 - risk) * share) / risk : 1 - share;
      return Math.max(0, (this.sums[at] ?? 0) + Math.log(ratio));
    });
    if (Math.max(...this.sums) < ALARM_AT) return false;
    this.sums.fill(0);
    return true;
  }

  /** The share to audit, which rises as the sums near the alarm, so that an unexpected mistake is checked at once. */
  get auditShare(): number {
    return Math.min(1, Math.max(0, (Math.max(...this.sums) - MORE_AUDITS_AT) / (ALL_AUDITED_AT - MORE_AUDITS_AT)));
  }
}
