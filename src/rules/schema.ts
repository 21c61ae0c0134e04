import { type Duration, parseDuration } from "../base/duration.js";
import {
  boolean,
  choice,
  custom,
  duration,
  either,
  type Inputs,
  invalid,
  list,
  name,
  type Outputs,
  optional,
  required,
  share,
  text,
} from "../questions/options/fields.js";
import { ASK_OPTIONS, REVIEW_OPTIONS } from "../questions/options/schema.js";

export const MOST_RULES = 10_000;

export type RuleAction = "allow" | "refuse" | "ask";

const oneOrMore = either(name, list(name, { ifEmpty: "is an empty list, which nothing can match." }));

const wait = custom(duration, (given: Duration, path): number => {
  const milliseconds = parseDuration(given, path);
  if (milliseconds > 0) return milliseconds;
  throw invalid(`${path} must be longer than nothing, such as "4h".`);
});

// These three are the asker's to say, and rules match on them.
const { requester: _requester, kind: _kind, metadata: _metadata, ...WHO_AND_HOW } = ASK_OPTIONS;

/** What a rule may lay over the options of a question. */
export const TERMS = {
  ...WHO_AND_HOW,
  deadline: optional(wait, "How long the question stays open. An earlier deadline of the asker's stays."),
  onExpiry: optional(name, "The outcome that a passed deadline decides, if the question has that outcome."),
  edit: optional(boolean, "false forbids edits of the content."),
  sensitive: REVIEW_OPTIONS.sensitive,
  grants: REVIEW_OPTIONS.grants,
};

/** The one statement of a rule's keys. Its type, its check and its JSON Schema follow from it. */
export const RULE_FIELDS = {
  /** Decisions and statistics go by it. Default: `rule 1`, and so on. */
  name: optional(name, "Names the rule in decisions and statistics."),
  /** `*` matches anything, slashes too. Default: every kind. */
  kind: optional(oneOrMore, "The kinds of question. * matches anything, slashes too. Default: every kind."),
  /** CEL over `content`, `message`, `kind`, `tags`, `metadata`, `requester` and `asker`. */
  when: optional(text, "A CEL condition over content, message, kind, tags, metadata, requester and asker."),
  /** For shell tools: the leading words of a command, such as `git status`. */
  command: optional(oneOrMore, "For shell tools: the leading words of a command, such as git status."),
  action: required(choice<RuleAction>(["allow", "refuse", "ask"]), "What happens to a question that matches."),
  /** Becomes the text of the rule's decision, so the asker reads it. */
  reason: optional(text, "Why. It becomes the text of the rule's decision, so the asker reads it."),
  /** For `allow`: the share of matching questions that go to people all the same. */
  audit: optional(share, "For allow: the share of matching questions that go to people all the same, such as 0.05."),
  ...TERMS,
};

/** An admin's standing instruction to allow, refuse, or ask certain people. */
export interface Rule extends Inputs<typeof RULE_FIELDS> {}

export type NamedRule = Rule & { name: string };
export type Terms = Outputs<typeof TERMS>;
