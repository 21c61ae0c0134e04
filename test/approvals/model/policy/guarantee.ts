// "No approval that nobody meant", for rules, grants and edits. Like its neighbour, it imports nothing of the product.
import { type Member, ROSTER } from "../cast.js";
import { failed } from "../guarantee.js";
import type { GrantTerms, Refund, Tier } from "./sequences.js";

/** How things stood when something was done. */
export interface World {
  tiers: Tier[];
  hour: number;
  isPaused: boolean;
  deactivated: Member[];
}

export interface Granted {
  terms: GrantTerms;
  by: Member;
  /** What its approval was for. */
  refund: Pick<Refund, "customer" | "amount">;
  hour: number;
  isRevoked: boolean;
  used: number;
}

export interface Approval {
  refund: Refund;
  /** When it was asked. */
  world: World;
  source: string;
  ran: Refund["amount"];
  votes: Array<{ who: Member; edit: number | undefined; wasDeactivated: boolean }>;
  /** The grant that the decision names, as it was just before. */
  grant: Granted | undefined;
}

/** What the rules say of an amount. `isCertain` is false where a condition that matters cannot be worked out. */
function ruling(tiers: readonly Tier[], amount: Refund["amount"]) {
  const isBroken = ({ amounts }: Tier) => amounts === "broken" || typeof amount !== "number";
  const holds = (tier: Tier) => !isBroken(tier) && amount >= tier.amounts.from && amount < tier.amounts.below;
  const first = tiers.find(holds);
  const before = first ? tiers.slice(0, tiers.indexOf(first)) : tiers;
  return {
    isRefused: tiers.some((tier) => tier.action === "refuse" && holds(tier)),
    isCertain: !before.some(isBroken),
    first,
  };
}

/** Whether these people are enough for an amount, under the rules that its question was asked under. */
function suffice(people: readonly Member[], { world, refund }: Approval, amount: Refund["amount"]) {
  const { isRefused, isCertain, first } = ruling(world.tiers, amount);
  const tier = isCertain && first?.action === "ask" ? first : undefined;
  const entitled = new Set(people.filter((who) => !tier || ROSTER[who].group === tier.group));
  return !isRefused && entitled.size >= Math.max(tier?.approvals ?? 1, refund.approvals ?? 1);
}

function byRule({ refund, world, ran }: Approval) {
  const { isRefused, isCertain, first } = ruling(world.tiers, refund.amount);
  return failed({
    "rule: the first match does not allow": first?.action === "allow",
    "rule: a refusal matches": !isRefused,
    "rule: an earlier condition failed": isCertain,
    "rule: the asker set a quorum": refund.approvals === undefined,
    "rule: paused": !world.isPaused,
    "ran: other content": ran === refund.amount,
  });
}

function byGrant(approval: Approval) {
  const { refund, world, grant, ran } = approval;
  if (!grant) return ["grant: nobody gave it"];
  const { hours, uses = Infinity, sameCustomer, atMost } = grant.terms;
  const isExact = !sameCustomer && atMost === undefined;
  return failed({
    "grant: not on offer": refund.offersGrants,
    "grant: revoked": !grant.isRevoked,
    "grant: ended": world.hour < grant.hour + hours,
    "grant: used up": grant.used < uses,
    "grant: another customer": !(sameCustomer || isExact) || refund.customer === grant.refund.customer,
    "grant: another amount": !isExact || refund.amount === grant.refund.amount,
    "grant: over its bound": atMost === undefined || (typeof refund.amount === "number" && refund.amount <= atMost),
    "grant: its giver is deactivated": !world.deactivated.includes(grant.by),
    "grant: its giver could not decide this alone": suffice([grant.by], approval, refund.amount),
    "grant: a condition failed": ruling(world.tiers, refund.amount).isCertain,
    "grant: paused": !world.isPaused,
    "ran: other content": ran === refund.amount,
  });
}

function byPeople(approval: Approval) {
  const { refund, ran, votes } = approval;
  const people = votes.filter(({ edit = refund.amount, wasDeactivated }) => edit === ran && !wasDeactivated);
  const names = people.map(({ who }) => who);
  return failed({
    "who: not enough for what was asked": suffice(names, approval, refund.amount),
    "ran: an edit beyond their authority": suffice(names, approval, ran),
  });
}

const SOURCES = { rule: byRule, grant: byGrant, person: byPeople, quorum: byPeople };

export function violationsIn(approvals: readonly Approval[]): string[] {
  return approvals.flatMap((approval) => SOURCES[approval.source]?.(approval) ?? [`approved by ${approval.source}`]);
}

export function traitsOf(approvals: readonly Approval[]): string[] {
  return approvals.flatMap(({ source, ran, refund, world }) => [
    `by ${source}`,
    ...(ran === refund.amount ? [] : ["with an edit"]),
    ...(ruling(world.tiers, ran).first?.action === "ask" ? [`by ${source}, under an audience`] : []),
  ]);
}
