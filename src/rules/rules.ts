import { isDeepStrictEqual } from "node:util";
import { isoTime } from "../base/clock.js";
import { HandraiseError } from "../base/errors.js";
import { checkName, refuseUnknownKeys } from "../base/options.js";
import type { Directory } from "../questions/directory.js";
import type { Foundation } from "../store/foundation.js";
import { type Page, type PageRequest, pageSize, positionOf } from "../store/paging.js";
import { actorOf } from "./actor.js";
import { RuleBook } from "./rule-book.js";
import {
  insertVersion,
  listVersions,
  loadVersion,
  lockState,
  NO_RULES,
  type RuleVersion,
  saveState,
} from "./rule-table.js";
import type { NamedRule } from "./schema.js";
import type { StoredPolicy } from "./stored-policy.js";
import type {
  Replay,
  RuleChange,
  RuleExplanation,
  RuleSet,
  RuleSuggestion,
  RulesApi,
  RulesInput,
  SetRulesOptions,
  TrialQuestion,
} from "./types.js";

const CODE = "invalid_input";

/** `hub.rules`. What only an admin needs loads on first use. */
export class Rules implements RulesApi {
  readonly #foundation: Foundation;
  readonly #directory: Directory;
  readonly #policy: StoredPolicy;

  constructor(foundation: Foundation, directory: Directory, policy: StoredPolicy) {
    this.#foundation = foundation;
    this.#directory = directory;
    this.#policy = policy;
  }

  async set(given: RulesInput, options: SetRulesOptions = {}): Promise<RuleSet> {
    refuseUnknownKeys(options, ["by", "ifVersion", "file"], "The options", CODE);
    const { store, clock, audit } = this.#foundation;
    const by = await actorOf(options.by, this.#directory, store);
    const rules = await check(given, options.file);
    const text = typeof given === "string" ? given : null;
    const stored = await store.transaction(async (tx) => {
      const state = await lockState(tx);
      const before = (await loadVersion(tx, state.version)) ?? NO_RULES;
      if (options.ifVersion !== undefined && options.ifVersion !== before.version) {
        const message = `The rules are now at version ${before.version}, so nothing was changed. Read them, and try again.`;
        throw new HandraiseError("out_of_date", message, { details: { version: before.version } });
      }
      if (isDeepStrictEqual(rules, before.rules) && (text === null || text === before.text)) return before;
      const version = before.version + 1;
      const next = { version, at: clock.now(), by, rules, text, ...compare(before, rules, version) };
      insertVersion(tx, next);
      saveState(tx, { ...state, version });
      audit.append(tx, {
        type: "rules.changed",
        actor: by,
        data: { version, changes: next.changes.map((c) => ({ ...c })) },
      });
      return next;
    });
    this.#policy.forget();
    return toRuleSet(stored);
  }

  async get(version?: number): Promise<RuleSet> {
    const wanted = version ?? (await this.#policy.refresh()).version;
    const isNumber = Number.isSafeInteger(wanted) && wanted >= 0;
    const stored = isNumber ? await loadVersion(this.#foundation.store, wanted) : undefined;
    if (!stored) throw new HandraiseError("not_found", `The rules have no version ${wanted}.`);
    return toRuleSet(stored);
  }

  async history(page: PageRequest = {}): Promise<Page<RuleSet>> {
    refuseUnknownKeys(page, ["limit", "cursor"], "The page", CODE);
    const size = pageSize(page.limit ?? 20);
    const { items, next } = await listVersions(this.#foundation.store, positionOf(page.cursor), size);
    return { items: items.map(toRuleSet), next };
  }

  async test(question: TrialQuestion, options: { rules?: RulesInput; file?: string } = {}): Promise<RuleExplanation> {
    refuseUnknownKeys(options, ["rules", "file"], "The options", CODE);
    const { version, paused } = await this.#policy.refresh();
    const { rules, file } = options;
    const book =
      rules === undefined ? await this.#policy.book(version) : new RuleBook(version + 1, await check(rules, file));
    const { explain } = await import("./explain.js");
    return explain(book, question, paused !== null, this.#foundation, this.#directory);
  }

  async replay(given: RulesInput, options: { kind?: string; file?: string } = {}): Promise<Replay> {
    refuseUnknownKeys(options, ["kind", "file"], "The options", CODE);
    const kind = options.kind === undefined ? undefined : checkName(options.kind, "kind", CODE);
    const { replay } = await import("./replay.js");
    return replay(await check(given, options.file), kind, this.#foundation.store, this.#directory);
  }

  async suggest(options: { kind?: string } = {}): Promise<RuleSuggestion[]> {
    refuseUnknownKeys(options, ["kind"], "The options", CODE);
    const kind = options.kind === undefined ? undefined : checkName(options.kind, "kind", CODE);
    const { suggest } = await import("./suggestions/suggest.js");
    return suggest(await this.get(), kind, this.#foundation.store, this.#directory);
  }
}

async function check(given: RulesInput, file: string | undefined): Promise<NamedRule[]> {
  return (await import("./check-rules.js")).checkRules(
    given,
    file === undefined ? file : checkName(file, "file", CODE),
  );
}

function compare(
  before: RuleVersion,
  rules: readonly NamedRule[],
  version: number,
): Pick<RuleVersion, "changes" | "since"> {
  const earlier = new Map(before.rules.map((rule, index) => [rule.name, { rule, since: before.since[index] }]));
  const names = new Set(rules.map(({ name }) => name));
  const keptInOldOrder = before.rules.filter(({ name }) => names.has(name));
  const changes: RuleChange[] = [];
  let place = 0;
  const since = rules.map((rule) => {
    const old = earlier.get(rule.name);
    const isMoved = old !== undefined && keptInOldOrder[place++]?.name !== rule.name;
    const isSame = isDeepStrictEqual(old?.rule, rule);
    if (!isSame || isMoved) changes.push({ rule: rule.name, change: isSame ? "moved" : old ? "changed" : "added" });
    return isSame ? (old?.since ?? version) : version;
  });
  for (const { name } of before.rules) if (!names.has(name)) changes.push({ rule: name, change: "removed" });
  return { changes, since };
}

function toRuleSet({ version, rules, text, by, at, changes }: RuleVersion): RuleSet {
  return structuredClone({ version, rules, text, by, at: at === null ? null : isoTime(at), changes });
}
