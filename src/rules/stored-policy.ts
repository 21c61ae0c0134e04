import { HandraiseError } from "../base/errors.js";
import type { Directory } from "../questions/directory.js";
import type { AnswerCheck, Judgement, NewDecision, Policy } from "../questions/policy.js";
import { isObjection, meaningOf } from "../questions/quorum.js";
import type { StoredQuestion } from "../questions/stored-question.js";
import type { Answer, GrantInput } from "../questions/types.js";
import type { Transaction } from "../store/contract.js";
import type { Foundation } from "../store/foundation.js";
import { draftGrant, giveGrant, useGrant } from "./grants/granting.js";
import { judge, judgeEdit } from "./judge.js";
import { RuleBook } from "./rule-book.js";
import { loadState, loadVersion, type PolicyState, requireRevision } from "./rule-table.js";

const VERSIONS_IN_MEMORY = 8;

/** The rules, the grants and the switch, as questions meet them. It judges from memory, and `confirm` makes that safe. */
export class StoredPolicy implements Policy {
  private state: PolicyState | undefined;
  private readonly books = new Map<number, RuleBook>();

  constructor(
    private readonly foundation: Foundation,
    private readonly directory: Directory,
  ) {}

  async judge(question: StoredQuestion): Promise<Judgement> {
    const { revision, version, paused } = this.state ?? (await this.refresh());
    const isPaused = paused !== null;
    const book = version === 0 ? undefined : (this.books.get(version) ?? (await this.book(version)));
    if (!book || book.isEmpty) return { revision, question, mayGrant: !isPaused, mayAutopilot: !isPaused };
    const { directory, foundation } = this;
    const identities =
      question.asked.requester === undefined ? undefined : await directory.identities(foundation.store);
    const isSampled = (share: number): boolean => Math.random() < share;
    return { revision, ...(await judge(book, question, { directory, identities, isPaused, isSampled })) };
  }

  confirm(tx: Transaction, revision: number): void {
    requireRevision(tx, revision);
  }

  async refresh(): Promise<PolicyState> {
    const state = await loadState(this.foundation.store);
    if (state.revision >= (this.state?.revision ?? 0)) this.state = state;
    return state;
  }

  /** For a change that this process has made, so that its next question need not find out. */
  forget(): void {
    this.state = undefined;
  }

  async book(version: number): Promise<RuleBook> {
    const known = this.books.get(version);
    if (known) return known;
    const stored = await loadVersion(this.foundation.store, version);
    if (!stored) throw new HandraiseError("not_found", `Version ${version} of the rules is missing from the store.`);
    if (this.books.size >= VERSIONS_IN_MEMORY) this.books.clear();
    const book = new RuleBook(version, stored.rules);
    this.books.set(version, book);
    return book;
  }

  useGrant(tx: Transaction, question: StoredQuestion): Promise<NewDecision | undefined> {
    return useGrant(tx, question, this.foundation, this.directory);
  }

  async checkAnswer(question: StoredQuestion, answer: Answer, grant: GrantInput | undefined): Promise<AnswerCheck> {
    const { foundation, directory } = this;
    const { ruling } = question.asked;
    if (ruling?.isRefused && meaningOf(question, answer.outcome) === "approve") {
      throw new HandraiseError("forbidden", `The rule "${ruling.rule}" refuses this, so it cannot be approved.`);
    }
    const checkApprover =
      ruling && answer.edited !== null && !isObjection(question, answer.outcome)
        ? await judgeEdit(
            await this.book(ruling.version),
            question,
            answer.edited,
            await directory.identities(foundation.store),
          )
        : undefined;
    const draft = grant && draftGrant(question, answer, grant, foundation.newId("g"));
    return (tx, locked, identities) => {
      checkApprover?.(answer.by, identities);
      if (draft) giveGrant(tx, draft, locked, identities, foundation);
    };
  }
}
