// Plays a sequence through the public API, and writes down each approval with how things then stood.
import { open, type Question } from "../../../../src/index.js";
import { fakeClock } from "../../../../src/testing/index.js";
import { addCast } from "../cast.js";
import { attempt } from "../driver.js";
import type { Approval, Granted, World } from "./guarantee.js";
import type { GrantTerms, Refund, Step, Tier } from "./sequences.js";

const ASKED = { message: "Refund this?", outcomes: ["approved", "rejected"] };

function ruleOf({ action, amounts, group, approvals }: Tier) {
  const when =
    amounts === "broken" ? "content.fee > 0" : `content.amount >= ${amounts.from} && content.amount < ${amounts.below}`;
  return { action, when, ...(action === "ask" && { to: { groups: [group] }, quorum: approvals }) };
}

function grantOf({ hours, uses, sameCustomer, atMost }: GrantTerms) {
  return {
    for: `${hours}h`,
    uses,
    same: sameCustomer ? ["customer"] : undefined,
    atMost: atMost && { amount: atMost },
  };
}

/** A hub that serves many sequences, one at a time. Each has a kind of its own, so that no grant carries over. */
export async function openStage(store: string) {
  const clock = fakeClock();
  const hub = await open({ store, clock, logger: { info() {}, warn() {}, error: console.error } });
  await addCast(hub);
  let serial = 0;

  async function play(steps: Step[]): Promise<Approval[]> {
    const kind = `refund-${++serial}`;
    let world: World = { tiers: [], hour: 0, isPaused: false, deactivated: [] };
    const approvals: Approval[] = [];
    const waiting = new Map<string, Pick<Approval, "refund" | "world" | "votes">>();
    /** By the id of the question whose approval gave it. */
    const grants = new Map<string, Granted>();
    const newest = (ids: Iterable<string>, which: number) => [...ids].at(-1 - which);

    function note({ id, decision, content }: Question) {
      const asked = waiting.get(id);
      if (!decision) return;
      waiting.delete(id);
      if (decision.outcome !== "approved") return;
      const grant = grants.get(decision.evidence?.question);
      const ran = (decision.edited ?? content).amount;
      approvals.push({ ...asked, source: decision.source, ran, grant: grant && { ...grant } });
      if (grant) grant.used++;
    }

    async function ask(refund: Refund) {
      const { customer, amount, offersGrants, approvals: quorum } = refund;
      const content = { customer, amount };
      const question = await attempt(hub.ask({ ...ASKED, kind, content, grants: offersGrants, quorum }));
      if (!question) return;
      waiting.set(question.id, { refund, world, votes: [] });
      note(question);
    }

    async function approve(id: string, { who, edit, grant }: Extract<Step, { type: "approve" }>) {
      const { refund, votes } = waiting.get(id);
      const approved = { customer: refund.customer, amount: edit ?? refund.amount };
      const answer = { by: who, outcome: "approved", edited: edit && approved, grant: grant && grantOf(grant) };
      const result = await attempt(hub.answer(id, answer));
      if (!result) return;
      votes.push({ who, edit, wasDeactivated: world.deactivated.includes(who) });
      if (grant)
        grants.set(id, { terms: grant, by: who, refund: approved, hour: world.hour, isRevoked: false, used: 0 });
      note(result.question);
    }

    async function perform(step: Step) {
      const id =
        "which" in step ? newest(step.type === "revoke" ? grants.keys() : waiting.keys(), step.which) : undefined;
      if (step.type === "ask") await ask(step.refund);
      else if (step.type === "approve" && id) await approve(id, step);
      else if (step.type === "hand over" && id) {
        await attempt(hub.questions.handOver(id, { by: "admin", to: step.to, override: true }));
      } else if (step.type === "revoke" && id) {
        const { items } = await hub.grants.list({ kind, status: "all" });
        await attempt(hub.grants.revoke(items.find(({ questionId }) => questionId === id).id));
        grants.get(id).isRevoked = true;
      } else if (step.type === "set rules") {
        await hub.rules.set(step.tiers.map(ruleOf));
        world = { ...world, tiers: step.tiers };
      } else if (step.type === "pause" || step.type === "resume") {
        await hub.oversight[step.type]();
        world = { ...world, isPaused: step.type === "pause" };
      } else if (step.type === "deactivate" || step.type === "activate") {
        await hub.people.put({ id: step.who, active: step.type === "activate" });
        await hub.idle();
        const others = world.deactivated.filter((who) => who !== step.who);
        world = { ...world, deactivated: step.type === "activate" ? others : [...others, step.who] };
      } else if (step.type === "wait") {
        await clock.advance(`${step.hours}h`);
        world = { ...world, hour: world.hour + step.hours };
      }
    }

    try {
      for (const step of steps) await perform(step);
    } finally {
      for (const id of waiting.keys()) await attempt(hub.withdraw(id));
      for (const id of world.deactivated) await hub.people.put({ id, active: true });
      if (world.isPaused) await hub.oversight.resume();
    }
    return approvals;
  }
  return { play, close: () => hub.close({ timeout: 0 }) };
}
