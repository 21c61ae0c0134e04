import { deferred } from "./deferred.js";

export interface Room {
  /** Resolves when it is this claim's turn. */
  ready: Promise<void>;
  /** Call it in any case, once the bytes are no longer held. */
  release(): void;
}

interface Claim {
  party: string;
  bytes: number;
  admit(): void;
}

/** Makes work on large values take turns, so that only so many bytes of them are in memory. */
export class ByteBudget {
  private readonly admitted = new Set<Claim>();
  private readonly waiting = new Set<Claim>();

  /** A claim of more than `perParty` counts as that much, so it gets its turn alone. */
  constructor(
    private readonly perParty: number,
    private readonly inAll: number = Number.POSITIVE_INFINITY,
  ) {}

  claim(party: string, bytes: number): Room {
    const { promise: ready, resolve: admit } = deferred();
    const claim = { party, bytes: Math.min(bytes, this.perParty), admit };
    this.waiting.add(claim);
    this.admitAllThatFit();
    const release = (): void => {
      this.waiting.delete(claim);
      this.admitted.delete(claim);
      this.admitAllThatFit();
    };
    return { ready, release };
  }

  /** No claim overtakes an earlier one that needs the same room, or a large one might wait for ever. */
  private admitAllThatFit(): void {
    const full = new Set<string>();
    for (const claim of this.waiting) {
      if (full.has(claim.party)) continue;
      const all = [...this.admitted];
      const own = all.filter(({ party }) => party === claim.party);
      if (totalOf(own) + claim.bytes > this.perParty) full.add(claim.party);
      else if (totalOf(all) + claim.bytes > this.inAll) return;
      else {
        this.waiting.delete(claim);
        this.admitted.add(claim);
        claim.admit();
      }
    }
  }
}

function totalOf(claims: readonly Claim[]): number {
  return claims.reduce((sum, { bytes }) => sum + bytes, 0);
}
