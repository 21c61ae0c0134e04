import { deferred } from "../base/deferred.js";
import { HandraiseError } from "../base/errors.js";
import { checkTextSize } from "../base/limits.js";
import { checkName, refuseUnknownKeys } from "../base/options.js";
import type { WaitOptions } from "../base/waiting.js";
import { waitWithin } from "../base/waiting.js";
import type { Foundation } from "../store/foundation.js";
import type { Page } from "../store/paging.js";
import { loadBriefly, toBriefRecord } from "./brief.js";
import type { Directory } from "./directory.js";
import type { Lifecycle } from "./lifecycle.js";
import { listQuestions, type Scope } from "./list-questions.js";
import { refuseUnknownFields } from "./prepare.js";
import { expandRunId } from "./question-queries.js";
import { loadQuestion } from "./question-table.js";
import type { SearchIndex } from "./search/search-index.js";
import type { SettlementWatch } from "./settlement-watch.js";
import type { StoredQuestion } from "./stored-question.js";
import { toMaskedRecord, toRecord } from "./stored-question.js";
import type { Question, QuestionFilter, QuestionInput } from "./types.js";

/** A server asks under such keys on a caller's behalf. The caller must not put a laxer question in their place. */
export const SERVED_KEY_PREFIX = "handraise-upstream:";

const FILTERS = [
  "status",
  "kind",
  "key",
  "runId",
  "assignee",
  "answerableBy",
  "passedOnBy",
  "priority",
  "search",
  "order",
  "limit",
  "cursor",
];

/** The question service. `owner` is the API caller that keys and lists are confined to. */
export class Questions {
  constructor(
    private readonly foundation: Foundation,
    private readonly lifecycle: Lifecycle,
    private readonly watch: SettlementWatch,
    private readonly directory: Directory,
    private readonly index: SearchIndex,
  ) {}

  /** Not masked: the asker gets back what it asked, and the real values of an edit. */
  async ask(input: QuestionInput, owner?: string): Promise<Question> {
    refuseUnknownFields(input);
    if (owner !== undefined && String(input.key).startsWith(SERVED_KEY_PREFIX)) {
      throw new HandraiseError(
        "invalid_question",
        `A key that starts with "${SERVED_KEY_PREFIX}" is the server's own.`,
      );
    }
    return toRecord(await this.lifecycle.ask(input, { owner }));
  }

  /** Not masked, as with `ask`. */
  async waitFor(idOrPrefix: string, limits: WaitOptions = {}): Promise<Question> {
    const stored = await waitWithin(limits, this.foundation, `question ${idOrPrefix}`, async (over) => {
      const question = await this.lifecycle.load(idOrPrefix);
      if (question.status !== "open" || over.aborted) return question;
      return this.whenSettled(question.id, question.deadlineAt, over);
    });
    return toRecord(stored);
  }

  /** It is not given the question, because thousands of waits must not each keep their content in memory. */
  private whenSettled(id: string, deadlineAt: number | null, over: AbortSignal): Promise<StoredQuestion> {
    const { clock, store } = this.foundation;
    const settled = deferred<StoredQuestion>();
    over.addEventListener("abort", this.watch.listen(id, settled.resolve));
    const expire = async (): Promise<void> => {
      await this.lifecycle.current(await loadQuestion(store, id));
    };
    if (deadlineAt !== null)
      over.addEventListener(
        "abort",
        clock.at(deadlineAt, () => expire().catch(settled.reject)),
      );
    return settled.promise;
  }

  async get(id: string): Promise<Question> {
    return toMaskedRecord(await this.lifecycle.load(id));
  }

  /** A brief record has an excerpt in place of its content. */
  async list(
    filter: QuestionFilter = {},
    scope: Scope = {},
    { brief = false }: { brief?: boolean } = {},
  ): Promise<Page<Question>> {
    const { store } = this.foundation;
    refuseUnknownKeys(filter, FILTERS, "The filter", "invalid_input");
    const runId = filter.runId === undefined ? undefined : await expandRunId(store, filter.runId);
    await this.lifecycle.expireOverdue();
    const [assignee, answerableBy, passedOnBy] = await Promise.all(
      [filter.assignee, filter.answerableBy, filter.passedOnBy].map((name) => this.idOf(name)),
    );
    const matches = filter.search ? await this.index.find(filter.search) : undefined;
    const whole = { ...filter, assignee, answerableBy, passedOnBy, runId, matches, ...scope };
    return brief
      ? listQuestions(store, whole, toBriefRecord, loadBriefly)
      : listQuestions(store, whole, toMaskedRecord);
  }

  async withdraw(id: string, { by, reason }: { by?: string; reason?: string } = {}): Promise<Question> {
    const actor = (await this.idOf(by === undefined ? by : checkName(by, "by", "invalid_input"))) ?? null;
    checkTextSize(reason ?? "", "The reason", "reply", this.foundation.limits);
    const withdrawn = await this.lifecycle.whileOpen(await this.lifecycle.load(id), (tx, question) =>
      this.lifecycle.withdraw(tx, question, actor, reason ?? null),
    );
    return toMaskedRecord(withdrawn);
  }

  /** The id of the person whom a name stands for. */
  async idOf<Name extends string | undefined>(name: Name): Promise<Name | string> {
    if (typeof name !== "string") return name;
    return (await this.directory.identities(this.foundation.store)).resolve(name);
  }
}
