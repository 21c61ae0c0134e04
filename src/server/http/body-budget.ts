import { deferred } from "../../base/deferred.js";

const MB = 1024 * 1024;
/** Sizes of bodies. Parsed and copied, one of small objects takes 50 times its size. */
const BYTES_IN_ALL = 5 * MB;
/** Less than half, so that one caller's slow uploads leave room for another's. A larger body counts as this. */
const BYTES_OF_CALLER = 2 * MB;

interface Claim {
  caller: string;
  bytes: number;
  admit(): void;
}

/** Bounds the large request bodies that one server has in memory. The others wait, unread, in their connections. */
export class BodyBudget {
  private readonly admitted = new Set<Claim>();
  private readonly waiting = new Set<Claim>();

  /** `ready` resolves when there is room. Call `release` in any case, once the request has been dealt with. */
  claim(caller: string, bytes: number): { ready: Promise<void>; release(): void } {
    const { promise: ready, resolve: admit } = deferred();
    const claim = { caller, bytes: Math.min(bytes, BYTES_OF_CALLER), admit };
    this.waiting.add(claim);
    this.admitAllThatFit();
    const release = (): void => {
      this.waiting.delete(claim);
      this.admitted.delete(claim);
      this.admitAllThatFit();
    };
    return { ready, release };
  }

  private admitAllThatFit(): void {
    for (const claim of this.waiting) {
      const all = [...this.admitted];
      // Smaller bodies do not overtake one that waits for room in the whole, or it might wait for ever.
      if (
        !fits(
          claim,
          all.filter(({ caller }) => caller === claim.caller),
          BYTES_OF_CALLER,
        )
      )
        continue;
      if (!fits(claim, all, BYTES_IN_ALL)) return;
      this.waiting.delete(claim);
      this.admitted.add(claim);
      claim.admit();
    }
  }
}

function fits(claim: Claim, others: readonly Claim[], most: number): boolean {
  return others.reduce((sum, { bytes }) => sum + bytes, claim.bytes) <= most;
}
