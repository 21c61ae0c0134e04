import { checkTextSize } from "../base/limits.js";
import { checkName, refuseUnknownKeys } from "../base/options.js";
import type { WaitOptions } from "../base/waiting.js";
import { Outbox } from "../delivery/outbox.js";
import type { Foundation } from "../store/foundation.js";
import type { Page } from "../store/paging.js";
import { Answering } from "./answering.js";
import { Handling } from "./handling.js";
import { Lifecycle } from "./lifecycle.js";
import { listQuestions } from "./list-questions.js";
import { refuseUnknownFields } from "./prepare.js";
import { expandRunId } from "./question-queries.js";
import { SettlementWatch } from "./settlement-watch.js";
import { toMaskedRecord, toRecord } from "./stored-question.js";
import type { Question, QuestionFilter, QuestionInput } from "./types.js";

const FILTERS = [
  "status",
  "kind",
  "runId",
  "assignee",
  "answerableBy",
  "priority",
  "search",
  "order",
  "limit",
  "cursor",
];

/** The question service. `owner` is the API caller that keys and lists are confined to. */
export class Questions {
  readonly lifecycle: Lifecycle;
  readonly answering: Answering;
  readonly handling: Handling;
  readonly watch: SettlementWatch;
  readonly outbox: Outbox;

  constructor(private readonly foundation: Foundation) {
    this.lifecycle = new Lifecycle(foundation);
    this.answering = new Answering(this.lifecycle);
    this.handling = new Handling(this.lifecycle);
    this.watch = new SettlementWatch(this.lifecycle);
    this.outbox = new Outbox(this.lifecycle, this.answering, this.watch);
  }

  /** Not masked: the asker gets back what it asked, and the real values of an edit. */
  async ask(input: QuestionInput, owner?: string): Promise<Question> {
    refuseUnknownFields(input);
    return toRecord(await this.lifecycle.ask(input, { owner }));
  }

  /** Not masked, as with `ask`. */
  async waitFor(id: string, limits: WaitOptions = {}): Promise<Question> {
    return toRecord(await this.watch.waitFor(id, limits));
  }

  async get(id: string): Promise<Question> {
    return toMaskedRecord(await this.lifecycle.load(id));
  }

  async list(filter: QuestionFilter = {}, owner?: string): Promise<Page<Question>> {
    const { store } = this.foundation;
    refuseUnknownKeys(filter, FILTERS, "The filter", "invalid_input");
    const runId = filter.runId === undefined ? undefined : await expandRunId(store, filter.runId);
    await this.lifecycle.expireOverdue();
    const { items, next } = await listQuestions(store, { ...filter, runId, owner });
    return { items: items.map(toMaskedRecord), next };
  }

  async withdraw(id: string, { by, reason }: { by?: string; reason?: string } = {}): Promise<Question> {
    const actor = by === undefined ? null : checkName(by, "by", "invalid_input");
    checkTextSize(reason ?? "", "The reason", "reply", this.foundation.limits);
    const withdrawn = await this.lifecycle.whileOpen(await this.lifecycle.load(id), (tx, question) =>
      this.lifecycle.withdraw(tx, question, actor, reason ?? null),
    );
    return toMaskedRecord(withdrawn);
  }
}
