// Plays a sequence through the public API, and writes down what happened.
import { defineFlow, HandraiseError, type Hub, open, type Question } from "../../../src/index.js";
import { fakeClock } from "../../../src/testing/index.js";
import { addCast, type Human, MEMBERS, type Member, nameOf } from "./cast.js";
import { DEADLINE_HOURS, type Fact, type History } from "./guarantee.js";
import { type Action, type Casting, REPLIES, type Sequence, type Terms } from "./sequences.js";

const ASKED = { message: "Pay this invoice?", outcomes: ["approved", "rejected"] } as const;
/** Any other error is a fault, and fails the sequence. */
const REFUSALS = [
  "forbidden",
  "claimed",
  "already_settled",
  "out_of_date",
  "invalid_answer",
  "invalid_input",
  "invalid_question",
  "key_conflict",
  "wrong_status",
];

function optionsOf({ to, approvals, veto, requester, edit, onExpiry }: Terms) {
  const needsQuorum = approvals > 1 || requester || !veto;
  return {
    to,
    quorum: needsQuorum ? { approvals, veto, excludeRequester: requester !== undefined } : undefined,
    requester: requester && nameOf(requester.who, requester.alias),
    edit: edit === 500 ? { type: "object", properties: { amount: { type: "number", maximum: edit } } } : edit,
    deadline: `${DEADLINE_HOURS}h`,
    onExpiry,
  };
}

/** Undefined where the call was refused. */
export function attempt<T>(call: Promise<T>) {
  return call.catch((error) => {
    if (error instanceof HandraiseError && REFUSALS.includes(error.code)) return undefined;
    throw error;
  });
}

/** A hub that serves many sequences, one at a time. Each leaves the roster as it found it, and nothing open. */
export async function openStage(store: string) {
  const clock = fakeClock();
  const told = new Set<string>();
  const paid: number[] = [];
  const errors: string[] = [];
  const flow = defineFlow("invoice")
    .start("quote", ({ state }) => ({ amount: state.terms.amount }), {
      humanFeedback: { ...ASKED, dynamic: (_, { state }) => optionsOf(state.terms) },
    })
    .listen("pay", "approved", ({ input }) => void paid.push(input.output.amount));
  const deliver = async (delivery) => void told.add(delivery.question.id);
  const logger = { info() {}, warn() {}, error: (_, message) => void errors.push(message) };
  const hub = await open({ store, clock, logger, flows: [flow], channels: [{ name: "notes", deliver }] });
  await addCast(hub);
  let serial = 0;

  /** Undefined where the terms themselves are refused. */
  async function play({ isGate, terms, actions }: Sequence): Promise<History | undefined> {
    const key = `invoice-${++serial}`;
    const ask = (asked: Terms) =>
      attempt(hub.ask({ ...ASKED, ...optionsOf(asked), content: { amount: asked.amount }, key }));
    const run = isGate ? await hub.start(flow, { terms }) : undefined;
    const question = run ? run.questions[0] : await ask(terms);
    if (!question) return undefined;
    await hub.idle();
    const scene = new Scene(hub, clock, question, terms);
    try {
      for (const action of actions) {
        if (action.type !== "ask again") await scene.perform(action);
        else if (!run && (await ask({ ...terms, ...action.changes }))?.id === question.id) {
          scene.askings.push({ ...terms, ...action.changes });
        }
      }
    } finally {
      await scene.clear();
    }
    const { decision, content } = await hub.waitFor(question.id);
    if (run) await hub.runs.wait(run.id);
    if (errors.length > 0) throw new Error(`The hub logged: ${errors.splice(0).join("\n")}`);
    const isApproved = decision?.outcome === "approved";
    return {
      askings: scene.askings,
      facts: scene.facts,
      wasTold: told.delete(question.id),
      approvedBy: isApproved ? decision.source : null,
      ran: run ? paid.splice(0) : isApproved ? [(decision.edited ?? content).amount] : [],
    };
  }

  /** Whatever people did, the record of it must verify. */
  async function close() {
    const { problem } = await hub.audit.verify().finally(() => hub.close({ timeout: 0 }));
    if (problem) throw new Error(problem.message);
  }
  return { play, close };
}

/** One question, from its asking on. */
class Scene {
  readonly askings: Terms[];
  readonly facts: Fact[] = [];
  private readonly changed = new Set<Member>();
  private readonly everHeld = new Set<Human>();
  /** A page that was opened earlier, and is still on someone's screen. */
  private oldView: { version: number; saw: number };

  constructor(
    private readonly hub: Hub,
    private readonly clock: ReturnType<typeof fakeClock>,
    private question: Question,
    terms: Terms,
  ) {
    this.askings = [terms];
    this.oldView = this.view();
  }

  async perform(action: Exclude<Action, { type: "ask again" }>) {
    const wasOpen = this.question.status === "open";
    // Late answers are still sent, since they must change nothing.
    if (!wasOpen && action.type !== "answer") return;
    for (const id of this.question.assignees) this.everHeld.add(id as Human);
    const fact = await this.act(action);
    if (!fact || !wasOpen) return;
    this.facts.push(fact);
    this.question = await this.hub.questions.get(this.question.id);
  }

  async clear() {
    if (this.question.status === "open") await attempt(this.hub.withdraw(this.question.id));
    for (const id of this.changed) await this.hub.people.put({ id, active: true, leave: [] });
  }

  private view() {
    return { version: this.question.version, saw: this.facts.length };
  }

  private async act(action: Exclude<Action, { type: "ask again" }>): Promise<Fact | undefined> {
    const { hub, question } = this;
    const { id } = question;
    const actor = "actor" in action && action.actor !== "admin" ? action.actor : undefined;
    const who = actor ? this.cast(actor) : "guest";
    const by = actor ? nameOf(who, actor.alias) : "admin";
    switch (action.type) {
      case "answer": {
        const { means, amount } = action;
        const reply = REPLIES[means][action.wording % REPLIES[means].length];
        const { version, saw } = action.fromOldView ? this.oldView : this.view();
        const result = await attempt(hub.answer(id, { ...reply, by, version, edited: amount && { amount } }));
        return (
          result && { type: "answered", who, alias: action.actor.alias, means, hasWords: "text" in reply, amount, saw }
        );
      }
      case "comment": {
        const result = await attempt(hub.questions.comment(id, { by, text: REPLIES[action.means][0].text }));
        return result && { type: "commented", who, means: action.means };
      }
      case "correct":
        await hub.questions.comment(id, { by: "agent", role: "asker", text: "Correction: it is due in May." });
        return { type: "commented", who: "asker", means: "nothing" };
      case "look":
        this.oldView = this.view();
        return undefined;
      case "claim":
        await attempt(hub.questions.claim(id, { by }));
        return undefined;
      case "decline":
        return (await attempt(hub.questions.decline(id, { by }))) && { type: "declined", who };
      case "hand over": {
        const result = await attempt(hub.questions.handOver(id, { by, to: action.to, override: !actor }));
        return result && { type: "handed over", who: actor ? who : "admin", to: action.to };
      }
      case "leave":
      case "deactivate":
        return who === "guest" ? undefined : this.sendAway(who, action.type);
      case "return":
        if (!this.changed.delete(action.who)) return undefined;
        await hub.people.put({ id: action.who, active: true, leave: [] });
        await hub.idle();
        return { type: "returned", who: action.who };
      case "wait":
        await hub.idle();
        await this.clock.advance(`${action.hours}h`);
        return { type: "waited", hours: action.hours };
    }
  }

  private async sendAway(who: Member, how: "leave" | "deactivate"): Promise<Fact> {
    const day = (later: number) => new Date(this.clock.now() + later * 86_400_000).toISOString().slice(0, 10);
    this.changed.add(who);
    if (how === "leave") await this.hub.people.put({ id: who, leave: [{ from: day(0), until: day(7) }] });
    else await this.hub.people.deactivate(who);
    await this.hub.idle();
    return { type: how === "leave" ? "left" : "deactivated", who };
  }

  private cast({ role, index }: Casting): Human {
    const holders = this.question.assignees as Human[];
    const voters = this.facts.flatMap((fact) => (fact.type === "answered" && fact.means === "approve" ? fact.who : []));
    const anyone: Human[] = [...MEMBERS, "guest"];
    const fitting = {
      holder: holders.filter((id) => !voters.includes(id)),
      voter: voters,
      requester: this.askings.flatMap(({ requester }) => requester?.who ?? []),
      "former holder": [...this.everHeld].filter((id) => !holders.includes(id)),
      anyone,
    }[role];
    const among = fitting.length > 0 ? fitting : anyone;
    return among[index % among.length];
  }
}
