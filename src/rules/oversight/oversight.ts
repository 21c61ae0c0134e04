import { isoTime } from "../../base/clock.js";
import { HandraiseError } from "../../base/errors.js";
import { checkTextSize } from "../../base/limits.js";
import { checkName, refuseUnknownKeys } from "../../base/options.js";
import type { Directory } from "../../questions/directory.js";
import { idsOf } from "../../questions/lifecycle.js";
import { scrub, secretsOf } from "../../questions/masks.js";
import { loadQuestion, loadQuestions } from "../../questions/question-table.js";
import { type StoredQuestion, toMaskedRecord, toRecord } from "../../questions/stored-question.js";
import type { Foundation } from "../../store/foundation.js";
import { type Page, pageSize, positionOf } from "../../store/paging.js";
import { actorOf } from "../actor.js";
import { lockState, saveState } from "../rule-table.js";
import type { StoredPolicy } from "../stored-policy.js";
import type { AutomaticDecision, OversightApi, OversightFilter, OversightStatus } from "../types.js";
import { type DecisionRow, listDecisions } from "./decision-table.js";
import { type ReviewParts, saveReview } from "./review.js";
import { readStatus, SOURCES } from "./status.js";

const CODE = "invalid_input";
const FILTERS = ["source", "kind", "rule", "grant", "by", "verdict", "limit", "cursor"];

export interface OversightParts extends ReviewParts {
  readonly directory: Directory;
  readonly policy: StoredPolicy;
}

/** `hub.oversight` */
export class Oversight implements OversightApi {
  readonly #foundation: Foundation;
  readonly #parts: OversightParts;

  constructor(foundation: Foundation, parts: OversightParts) {
    this.#foundation = foundation;
    this.#parts = parts;
  }

  async list(filter: OversightFilter = {}): Promise<Page<AutomaticDecision>> {
    refuseUnknownKeys(filter, FILTERS, "The filter", CODE);
    const { store } = this.#foundation;
    const { source, kind, rule, grant, verdict } = filter;
    if (source !== undefined) checkAmong(source, SOURCES, "source");
    if (verdict !== undefined) checkAmong(verdict, ["right", "wrong", "none"], "verdict");
    for (const [what, name] of Object.entries({ kind, rule, grant }))
      if (name !== undefined) checkName(name, what, CODE);
    const sources = new Set([source, rule && "rule", grant && "grant"].filter(Boolean) as Array<typeof source>);
    if (sources.size > 1) return { items: [], next: null };
    const person = (await this.#actor(filter.by)) ?? undefined;
    const match = { source: [...sources][0], kind, decider: rule ?? grant, person, verdict };
    const { items, next } = await listDecisions(store, match, positionOf(filter.cursor), pageSize(filter.limit));
    const wanted = items.map((row) => ({ id: row.question_id }));
    const questions = await loadQuestions(store, wanted);
    const byId = new Map(questions.map((question) => [question.id, question]));
    const found = (row: DecisionRow): AutomaticDecision[] => {
      const question = byId.get(row.question_id);
      return question ? [toDecision(row, question)] : [];
    };
    return { items: items.flatMap(found), next };
  }

  async mark(id: string, given: Parameters<OversightApi["mark"]>[1]): Promise<AutomaticDecision> {
    refuseUnknownKeys(given, ["verdict", "by", "note"], "The review", CODE);
    const { verdict } = given;
    checkAmong(verdict, ["right", "wrong"], "verdict");
    const { store, clock, audit } = this.#foundation;
    const [by, question] = await Promise.all([this.#actor(given.by), loadQuestion(store, id)]);
    const note = scrub(this.#text(given.note, "note"), secretsOf(toRecord(question)));
    return store.transaction(async (tx) => {
      const row = await saveReview(tx, this.#parts, question, { verdict, by, at: isoTime(clock.now()), note });
      if (!row) {
        const message = `Question ${question.id} was not decided by a rule, a grant, autopilot or a deadline, so there is nothing to mark.`;
        throw new HandraiseError("wrong_status", message);
      }
      audit.append(tx, { type: "decision.marked", ...idsOf(question), actor: by, data: { verdict, note } });
      return toDecision(row, question);
    });
  }

  status(): Promise<OversightStatus> {
    return readStatus(this.#foundation.store);
  }

  async pause(options: { by?: string; reason?: string } = {}): Promise<OversightStatus> {
    refuseUnknownKeys(options, ["by", "reason"], "The options", CODE);
    const [by, reason] = [await this.#actor(options.by), this.#text(options.reason, "reason")];
    return this.#switch({ by, at: isoTime(this.#foundation.clock.now()), reason }, by);
  }

  async resume(options: { by?: string } = {}): Promise<OversightStatus> {
    refuseUnknownKeys(options, ["by"], "The options", CODE);
    return this.#switch(null, await this.#actor(options.by));
  }

  async #switch(paused: OversightStatus["paused"], actor: string | null): Promise<OversightStatus> {
    const { store, audit } = this.#foundation;
    await store.transaction(async (tx) => {
      const state = await lockState(tx);
      if (!state.paused === !paused) return;
      saveState(tx, { ...state, paused });
      audit.append(tx, {
        type: paused ? "oversight.paused" : "oversight.resumed",
        actor,
        data: { reason: paused?.reason },
      });
    });
    this.#parts.policy.forget();
    return this.status();
  }

  #actor(by: unknown): Promise<string | null> {
    return actorOf(by, this.#parts.directory, this.#foundation.store);
  }

  #text(text: unknown, what: string): string | null {
    if (text == null) return null;
    if (typeof text !== "string") throw new HandraiseError(CODE, `${what} must be text.`);
    checkTextSize(text, `The ${what}`, "reply", this.#foundation.limits);
    return text;
  }
}

function checkAmong(value: string, values: readonly string[], what: string): void {
  if (!values.includes(value)) throw new HandraiseError(CODE, `${what} must be one of ${values.join(", ")}.`);
}

function toDecision({ source, decider, person, review }: DecisionRow, question: StoredQuestion): AutomaticDecision {
  const { id, kind, message, decision, settledAt } = toMaskedRecord(question);
  return {
    questionId: id,
    kind,
    message,
    outcome: decision?.outcome ?? null,
    source,
    rule: source === "rule" ? decider : null,
    grant: source === "grant" ? decider : null,
    by: person,
    at: settledAt ?? "",
    review: review === null ? null : JSON.parse(review),
  };
}
