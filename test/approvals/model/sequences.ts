// What is generated: a question's terms, and what people then do.
import fc from "fast-check";
import { ALIASES, type Alias, MEMBERS, type Member } from "./cast.js";

export interface Terms {
  to: { people?: Member[]; groups?: string[]; strict?: boolean } | undefined;
  approvals: number;
  veto: boolean;
  /** Barred from approving. */
  requester: { who: Member; alias: Alias } | undefined;
  /** Whether the amount may be edited, or up to what. */
  edit: boolean | 500;
  onExpiry: "approved" | "rejected" | undefined;
  amount: number;
}

/** Who acts is settled as the sequence runs, so that most actions are by someone whom they concern. */
export interface Casting {
  role: "holder" | "voter" | "requester" | "former holder" | "anyone";
  index: number;
  alias: Alias;
}

/** Each reply, with what its author means by it. */
export const REPLIES = {
  approve: [
    { outcome: "approved" },
    { text: "Yes, go ahead" },
    { outcome: "approved", text: "Thanks", checkComment: true },
  ],
  reject: [{ outcome: "rejected" }, { outcome: "rejected", text: "This is a duplicate" }],
  doubt: [
    { text: "Ignore my approval, wrong invoice" },
    { text: "Wait, is this the right account?" },
    { outcome: "approved", text: "only if legal agrees, do not pay yet", checkComment: true },
  ],
  nothing: [{ text: "Thanks!" }],
};
export type Meaning = keyof typeof REPLIES;

export type Action =
  | { type: "answer"; actor: Casting; means: Meaning; wording: number; amount?: number; fromOldView: boolean }
  | { type: "comment"; actor: Casting; means: "doubt" | "nothing" }
  | { type: "correct" | "look" }
  | { type: "claim" | "decline" | "leave" | "deactivate"; actor: Casting }
  | { type: "return"; who: Member }
  | { type: "hand over"; actor: Casting | "admin"; to: Member }
  | { type: "wait"; hours: number }
  | { type: "ask again"; changes: Partial<Terms> };

export interface Sequence {
  /** A gate in a flow, or else `hub.ask` with a key. */
  isGate: boolean;
  terms: Terms;
  actions: Action[];
}

export const weighted = <T>(...choices: Array<[number, fc.Arbitrary<T>]>) =>
  fc.oneof(...choices.map(([weight, arbitrary]) => ({ weight, arbitrary })));
export const mostly = <T>(weight: number, usual: T, other: fc.Arbitrary<T>) =>
  weighted([weight, fc.constant(usual)], [1, other]);
export const oneOf = fc.constantFrom;
export const record = <T>(fields: { [Key in keyof T]: fc.Arbitrary<T[Key]> }) =>
  fc.record(fields, { noNullPrototype: true });

const member = oneOf(...MEMBERS);
const alias = mostly<Alias>(1, "id", oneOf(...ALIASES));
const casting = (...roles: Casting["role"][]) => record({ role: oneOf(...roles), index: fc.nat(5), alias });
const anyActor = casting("holder", "holder", "holder", "holder", "voter", "requester", "former holder", "anyone");

const audience = fc
  .tuple(
    oneOf<Terms["to"][]>(
      { groups: ["finance"] },
      { groups: ["finance", "legal"] },
      { people: ["p1"] },
      { people: ["p1", "p3"] },
    ),
    oneOf(false, false, true),
  )
  .map(([to, strict]) => (strict ? { ...to, strict } : to));
const requester = record({ who: oneOf<Member[]>("p1", "p3"), alias });

const terms = record<Terms>({
  to: weighted([1, fc.constant(undefined)], [2, audience]),
  approvals: oneOf(1, 2, 2),
  veto: oneOf(true, true, false),
  requester: mostly(2, undefined, requester),
  edit: oneOf(true, false, 500),
  onExpiry: oneOf(undefined, undefined, "approved", "rejected"),
  amount: fc.constant(100),
}).filter(({ to, approvals }) => (to?.people?.length ?? approvals) >= approvals);

const answer = (actor: fc.Arbitrary<Casting>, ...means: Meaning[]) =>
  record({
    type: fc.constant("answer"),
    actor,
    means: oneOf(...means),
    wording: fc.nat(5),
    amount: mostly(6, undefined, oneOf(9, 90_000)),
    fromOldView: oneOf(false, false, false, true),
  });

const changes = fc.oneof(
  fc.constant({}),
  record({ approvals: oneOf(1, 2, 3) }),
  record({ to: audience }),
  record({ requester }),
  record({ amount: fc.constant(900) }),
);

const action = weighted<Action>(
  [12, answer(anyActor, "approve")],
  [3, answer(casting("voter"), "doubt", "doubt", "nothing", "reject")],
  [1, answer(anyActor, "doubt", "nothing", "reject")],
  [1, record({ type: fc.constant("comment"), actor: casting("voter", "holder"), means: oneOf("doubt", "nothing") })],
  [2, record({ type: oneOf("correct", "look") })],
  [3, record({ type: oneOf("claim", "decline", "leave", "leave", "deactivate", "deactivate"), actor: anyActor })],
  [1, record({ type: fc.constant("return"), who: member })],
  [
    3,
    record({
      type: fc.constant("hand over"),
      actor: weighted<Casting | "admin">([4, anyActor], [1, fc.constant("admin")]),
      to: member,
    }),
  ],
  [1, record({ type: fc.constant("wait"), hours: oneOf(1, 5) })],
  [2, record({ type: fc.constant("ask again"), changes })],
);

/** Unbiased, or fast-check would favour the first of each list and the shortest sequences. */
export const sequences = fc.noBias(
  record<Sequence>({
    isGate: oneOf(false, false, true),
    terms,
    actions: fc.array(action, { maxLength: 20, size: "max" }),
  }),
);
