import type { Hub, QuestionInput } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { openHub } from "../support/hubs.js";

export const TIERS = `
rules:
  - name: never delete
    kind: "*/delete_*"
    action: refuse
    reason: Nothing is deleted by an agent.
  - name: large refunds
    kind: refund
    when: content.amount > 500
    action: ask
    to: {groups: [finance]}
    quorum: {approvals: 2, excludeRequester: true}
  - name: small refunds
    kind: refund
    when: content.amount < 50
    action: allow
  - name: other refunds
    kind: refund
    action: ask
    to: leads
    grants: true
`;

export const QUESTION = { message: "Go ahead?", outcomes: ["approved", "rejected"] };

/** A hub with two leads, three people in finance, and one who is neither. */
export async function openOffice(store = ":memory:", rules: string | undefined = TIERS) {
  const clock = fakeClock();
  const hub = await openHub({ store, clock });
  for (const id of ["lead1", "lead2", "fin1", "fin2", "fin3", "other"]) {
    const groups = id.startsWith("lead") ? ["leads"] : id.startsWith("fin") ? ["finance"] : [];
    await hub.people.put({ id, groups, contacts: { email: `${id}@example.com` } });
  }
  if (rules) await hub.rules.set(rules, { by: "other" });
  return { hub, clock };
}

export function refund(hub: Hub, amount: unknown, more: Partial<QuestionInput> = {}, customer = "c1") {
  return hub.ask({ ...QUESTION, kind: "refund", content: { customer, amount }, ...more });
}

export function approve(hub: Hub, id: string, by: string, more: object = {}) {
  return hub.answer(id, { by, outcome: "approved", ...more });
}
