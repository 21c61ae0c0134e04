import type { Reader, Transaction } from "../../store/contract.js";
import { addTurn, countTurns } from "../roster-table.js";

const TURN_EVERY = 10;

/**
 * Counts the routings that consider a newcomer. Each process counts its own, since a shared count would make them all
 * wait for one row. It starts from the store's count and raises that once, so short-lived processes take turns too.
 */
export class NewcomerTurns {
  private count: number | undefined;

  /** Whether the next such routing would be a newcomer's turn. */
  async isNext(reader: Reader): Promise<boolean> {
    return ((this.count ?? (await countTurns(reader))) + 1) % TURN_EVERY === 0;
  }

  /** Counts a routing, and says whether it is a newcomer's turn. */
  async take(tx: Transaction): Promise<boolean> {
    if (this.count === undefined) {
      const stored = await countTurns(tx);
      this.count ??= stored;
      addTurn(tx);
    }
    return ++this.count % TURN_EVERY === 0;
  }
}
