// What is generated: rules that change, refunds that are asked under them, and what people do with those.
import fc from "fast-check";
import { MEMBERS, type Member } from "../cast.js";
import { mostly, oneOf, record, weighted } from "../sequences.js";

export interface Tier {
  action: "allow" | "refuse" | "ask";
  /** The amounts that it is for. A `broken` condition names a field that no refund has. */
  amounts: { from: number; below: number } | "broken";
  /** For `ask`. */
  group: string;
  approvals: number;
}

export interface Refund {
  customer: string;
  /** Text is what a careless model sends. */
  amount: number | string;
  offersGrants: boolean;
  /** The asker's own quorum. */
  approvals: number | undefined;
}

export interface GrantTerms {
  hours: number;
  uses: number | undefined;
  sameCustomer: boolean;
  atMost: number | undefined;
}

export type Step =
  | { type: "set rules"; tiers: Tier[] }
  | { type: "ask"; refund: Refund }
  | { type: "approve"; which: number; who: Member; edit: number | undefined; grant: GrantTerms | undefined }
  | { type: "hand over"; which: number; to: Member }
  | { type: "revoke"; which: number }
  | { type: "deactivate" | "activate"; who: Member }
  | { type: "pause" | "resume" }
  | { type: "wait"; hours: number };

const amount = oneOf(10, 50, 80, 80, 80, 200, 900);
const who = oneOf<Member[]>("p1", "p1", "p1", "p2", ...MEMBERS);
/** Counted back from the newest question or grant. */
const which = oneOf(0, 0, 0, 1);

const tier = record<Tier>({
  action: oneOf("allow", "ask", "ask", "ask", "refuse"),
  amounts: weighted<Tier["amounts"]>(
    [
      12,
      oneOf({ from: 0, below: 50 }, { from: 50, below: 500 }, { from: 200, below: 1000 }, { from: 500, below: 1000 }),
    ],
    [1, fc.constant("broken")],
  ),
  group: oneOf("finance", "finance", "legal", "sales"),
  approvals: oneOf(1, 2),
});
const setRules = record({ type: fc.constant("set rules"), tiers: fc.array(tier, { maxLength: 4, size: "max" }) });

const refund = record<Refund>({
  customer: oneOf("c1", "c1", "c2"),
  amount: weighted<number | string>([12, amount], [1, fc.constant("10")]),
  offersGrants: oneOf(true, true, true, true, false),
  approvals: mostly(6, undefined, fc.constant(2)),
});
const ask = record({ type: fc.constant("ask"), refund });

const grant = record<GrantTerms>({
  hours: oneOf(2, 24),
  uses: oneOf(undefined, 1, 2),
  sameCustomer: fc.boolean(),
  atMost: oneOf(undefined, 80, 1000),
});
const approve = record({
  type: fc.constant("approve"),
  which,
  who,
  edit: mostly(3, undefined, amount),
  grant: weighted([2, grant], [1, fc.constant(undefined)]),
});

/** By chance, two approvals of one question would seldom meet a quorum. */
const bothOfFinance = fc.constant(["p1", "p2"].map((who) => ({ type: "approve", which: 0, who }) as Step));

const step = weighted<Step | Step[]>(
  [10, ask],
  [3, bothOfFinance],
  [10, approve],
  [2, setRules],
  [1, record({ type: fc.constant("hand over"), which, to: who })],
  [1, record({ type: fc.constant("revoke"), which })],
  [1, record({ type: oneOf("deactivate", "deactivate", "activate"), who })],
  [1, record({ type: oneOf("pause", "resume") })],
  [1, record({ type: fc.constant("wait"), hours: oneOf(1, 3) })],
);

export const sequences = fc.noBias(
  fc.tuple(setRules, ask, fc.array(step, { maxLength: 25, size: "max" })).map((parts) => parts.flat(2) as Step[]),
);
