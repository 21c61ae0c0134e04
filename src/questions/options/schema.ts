import type { Duration } from "../../base/duration.js";
import type { JsonSchema, StandardSchema } from "../../base/schemas.js";
import { MODEL_APPROVALS } from "../../models/read-reply.js";
import { normaliseOutcomes, type Outcome, type OutcomeInput } from "../../replies/outcomes.js";
import { deadlineOf } from "./deadline.js";
import {
  boolean,
  choice,
  count,
  custom,
  duration,
  either,
  type Field,
  type InputOf,
  type Inputs,
  invalid,
  list,
  mapping,
  name,
  type Outputs,
  object,
  optional,
  refine,
  required,
  share,
  text,
} from "./fields.js";

// The one statement of a question's options. Their types, their checks, what is stored of them, and their forms in
// HTTP and in flow files all follow from it. A doc comment is what a TypeScript user sees, and a description what the
// OpenAPI document and a YAML editor show.

const MOST_FOLLOW_UPS = 100;
const NOBODY = "names nobody. Name someone, or leave it out to let anyone answer.";

export type Priority = "low" | "normal" | "high" | "urgent";
export type ContentType = "text" | "markdown" | "code" | "shell" | "diff";

/** Most urgent first. */
export const PRIORITIES: readonly Priority[] = ["urgent", "high", "normal", "low"];
const CONTENT_TYPES: readonly ContentType[] = ["text", "markdown", "code", "shell", "diff"];

const names = list(name);

const sharesByName = custom(mapping, (value: Readonly<Record<string, number>>, path): Record<string, number> => {
  const given = Object.entries(mapping.check(value, path));
  return Object.fromEntries(given.map(([key, one]) => [key, share.check(one, `${path}.${key}`)]));
});

const wait = refine(duration, (milliseconds, path) => {
  if (milliseconds > 0) return milliseconds;
  throw invalid(`${path} must be longer than nothing, such as "1h".`);
});

// An object whose keys have doc comments is a constant of its own, or the declaration file would lose them.
const AUDIENCE_FIELDS = {
  people: optional(names, "People, by id."),
  groups: optional(names, "Groups, by name."),
  skills: optional(names, "Skills that the person must have."),
  best: optional(boolean, "Ask only the best match."),
  /** No hand-over, deputy or next-best person leads outside this audience. */
  strict: optional(boolean, "No hand-over, deputy or next-best person leads outside this audience."),
};

const describedAudience = refine(object(AUDIENCE_FIELDS), (to, path) => {
  if (to.best || to.people?.length || to.groups?.length || to.skills?.length) return to;
  throw invalid(`${path} ${NOBODY}`);
});

/** People or groups by name, `"best"`, or a description of who is needed. */
export type Audience = string | readonly string[] | Inputs<typeof AUDIENCE_FIELDS>;

export const audience: Field<Audience, Audience> = either(name, list(name, { ifEmpty: NOBODY }), describedAudience);

const QUORUM_FIELDS = {
  /** How many different people must give the same outcome. */
  approvals: required(count(), "How many different people must give the same outcome."),
  /** Whether one rejection or request for changes settles the question. Default true. */
  veto: optional(boolean, "Whether one rejection or request for changes settles it. Default: true."),
  /** Bars the question's `requester` from approving it. */
  excludeRequester: optional(boolean, "Bars the requester from approving."),
};

export interface Quorum extends Inputs<typeof QUORUM_FIELDS> {}

const quorum: Field<number | Quorum, Required<Quorum>> = refine(either(count(), object(QUORUM_FIELDS)), (given) => {
  const rules: Quorum = typeof given === "number" ? { approvals: given } : given;
  return { approvals: rules.approvals, veto: rules.veto ?? true, excludeRequester: rules.excludeRequester ?? false };
});

const remind = either(
  refine(wait, (every) => ({ every, times: 1 })),
  object({
    every: required(wait, "The time between reminders."),
    times: required(count(MOST_FOLLOW_UPS), "How many are sent."),
  }),
);

const escalationStep = object({
  after: required(wait, "How long to wait for an answer first."),
  to: optional(audience, "Who is asked next. Default: the next best person."),
});

/** How long to wait for an answer before asking someone more: the next best person, or those in `to`. */
export type Escalation = Duration | InputOf<typeof escalationStep>;

const escalation: Field<Escalation, { after: number; to?: Audience }> = either(
  refine(wait, (after) => ({ after })),
  escalationStep,
);

const escalate: Field<Escalation | readonly Escalation[], Array<{ after: number; to?: Audience }>> = either(
  refine(escalation, (step) => [step]),
  list(escalation, { most: MOST_FOLLOW_UPS }),
);

/** The question's row holds the deadline, so nothing is stored with the options. */
const deadline = custom(duration, (given: Duration | Date): undefined => void deadlineOf(given, 0));

const outcome = object({
  name: required(name, "The signal that choosing it gives."),
  description: optional(text, "Shown to the reviewer beside the name."),
  means: optional(choice(["approve", "reject", "revise"]), "What choosing it means, where its name does not say."),
});

/** `checkOptions` looks for it among the outcomes. */
const outcomeName = custom(name, (given: string): string => given);

/** Converting a schema may load a library, so `prepareQuestion` checks and stores these. */
const form = custom(mapping, (_: JsonSchema | StandardSchema): undefined => undefined);
const edit = custom(either(boolean, mapping), (_: boolean | JsonSchema | StandardSchema): undefined => undefined);

const learn = refine(
  either(
    boolean,
    object({
      source: optional(name, 'The origin recorded with its lessons. Default: "hitl".'),
      strict: optional(boolean, "Fail the step when learning fails."),
    }),
  ),
  (given) => {
    const { source = "hitl", strict = false } = typeof given === "boolean" ? {} : given;
    return given === false ? undefined : { source, strict };
  },
);

/** What is asked, and what an answer may be. Where Handraise words the question, as for a tool call, it sets these. */
const WORDING_OPTIONS = {
  message: required(
    custom(text, (message: string): string => {
      if (typeof message === "string") return message;
      throw invalid("A question needs a message, as text.");
    }),
    "What the person is asked.",
  ),
  /** What the content is, so that it is drawn as that. */
  contentType: optional(choice(CONTENT_TYPES), "What the content is, so that it is drawn as that."),
  outcomes: optional(
    custom<readonly OutcomeInput[], Outcome[]>(list(either(name, outcome)), normaliseOutcomes),
    "The choices.",
  ),
  defaultOutcome: optional(outcomeName, "Taken when a person submits a blank reply, and at no other time."),
  onExpiry: optional(outcomeName, "The outcome that a passed deadline decides. Without it the question expires."),
  /** The outcomes are only offers: any other reply decides as it is, with no outcome, and is never read into one. */
  freeText: optional(
    refine(boolean, (isOn) => isOn || undefined),
    "The outcomes are only offers: any other reply decides as it is, with no outcome.",
  ),
  /** Describes the answer's `data`. */
  form: optional(form, "A JSON Schema of data that the answer must carry."),
  /** `false` forbids edits; a schema checks them. By default an edit must keep the content's types. */
  edit: optional(edit, "false forbids edits of the content; a JSON Schema checks them."),
};

/** Who is asked, and how. Agents, adapters and the MCP server take these for the questions that they word. */
export const ASK_OPTIONS = {
  to: optional(audience, 'Who may answer: people, groups, skills or "best".'),
  quorum: optional(quorum, "How many different people must agree."),
  /** A duration from now, or a moment. */
  deadline: optional(deadline, 'How long the question stays open, such as "4h".'),
  /** Reminds those who have not answered: once after this long, or several times. */
  remind: optional(remind, "When to send reminders."),
  /** Each step waits from the one before. Those asked earlier may still answer. */
  escalate: optional(escalate, "When to ask someone else, and whom."),
  /** `urgent` breaks through hours and limits. `low` waits for a digest. */
  priority: optional(choice(PRIORITIES), "urgent breaks through hours and limits. low waits for a digest."),
  /** The person on whose behalf it is asked. */
  requester: optional(name, "The person on whose behalf it is asked."),
  kind: optional(
    name,
    "Names a recurring question. Scopes rules, grants, lessons, autopilot and statistics. In a flow: flow/step.",
  ),
  topic: optional(
    custom(name, (topic: string, path) => (topic ? name.check(topic, path) : undefined)),
    "What it is about, for finding the right person.",
  ),
  tags: optional(names, "Labels for routing and search."),
  /** The channels to use, by name. Default: all of them. */
  channels: optional(names, "The channels to use, by name. Default: all of them."),
  /** Whose data it holds, such as `customer:42`, so that `erase` can find it. */
  subjects: optional(names, "Whose data it holds, such as customer:42, so that erase can find it."),
  metadata: optional(mapping, "Kept with the question."),
  /** Only someone who has signed in by single sign-on this recently can answer, and only in the inbox. */
  signedInWithin: optional(
    wait,
    'Only someone who has signed in by single sign-on this recently can answer, and only in the inbox. Such as "10m".',
  ),
  /** With `confirm`, the person has to confirm an approval that only a model sees. That is the default under a rule. */
  modelApprovals: optional(
    choice(MODEL_APPROVALS),
    "With confirm, the person has to confirm an approval that only a model sees. That is the default under a rule.",
  ),
};

/** How content under review is treated. The approval of a tool call takes these as well as `ASK_OPTIONS`. */
export const REVIEW_OPTIONS = {
  /** Paths in the content to mask, such as `card.number` or `payees.*.iban`. */
  sensitive: optional(names, "Paths in the content to mask, such as card.number."),
  /** Draws lessons from the answer. */
  learn: optional(learn, "Draw lessons from answers, and apply them to later drafts."),
  /** Lets an approver allow more like it, and lets such a grant decide it. */
  grants: optional(boolean, "Lets an approver allow more like it, and lets such a grant decide it."),
  /** No rule, grant or autopilot approves it. A rule may still refuse it, or say who is asked. */
  needsPerson: optional(boolean, "No rule, grant or autopilot approves it."),
  autopilot: optional(
    object({
      maxError: required(share, "The ceiling on its error rate, such as 0.05."),
      maxErrorFor: optional(sharesByName, "Ceilings for single outcomes, such as { approved: 0.01 }."),
      shadow: optional(boolean, "Record what it would decide, and still ask."),
    }),
    "Decides from precedent while it can hold an error ceiling.",
  ),
};

type Schema = typeof WORDING_OPTIONS & typeof ASK_OPTIONS & typeof REVIEW_OPTIONS;
export const OPTIONS: Schema = { ...WORDING_OPTIONS, ...ASK_OPTIONS, ...REVIEW_OPTIONS };
export type OptionName = keyof Schema;

export const OPTION_KEYS = Object.keys(OPTIONS) as readonly OptionName[];
export const ASK_KEYS = Object.keys(ASK_OPTIONS) as ReadonlyArray<keyof typeof ASK_OPTIONS>;
export const REVIEW_KEYS = Object.keys(REVIEW_OPTIONS) as ReadonlyArray<keyof typeof REVIEW_OPTIONS>;

/** The options that a `Question` repeats as they are stored, and lacks where they were not given. */
export const ECHOED_KEYS = [
  "contentType",
  "freeText",
  "grants",
  "signedInWithin",
  "subjects",
] as const satisfies readonly OptionName[];

/** The options that a flow file may compute in each run, with `${...}`. */
export const COMPUTED_KEYS: readonly OptionName[] = [
  "to",
  "quorum",
  "deadline",
  "escalate",
  "priority",
  "requester",
  "kind",
  "topic",
  "tags",
  "subjects",
];

/** Who is asked, and how. */
export type AskOptions = Inputs<typeof ASK_OPTIONS>;
export type ReviewOptions = Inputs<typeof REVIEW_OPTIONS>;

/** How a question is put. `hub.ask`, gates and `askAndWait` all take these. */
export interface QuestionOptions<Name extends string = string> extends Inputs<Schema> {
  outcomes?: ReadonlyArray<Name | (Exclude<OutcomeInput, string> & { name: Name })>;
  /** Taken when a person submits a blank reply, and at no other time. */
  defaultOutcome?: NoInfer<Name>;
  /** The outcome that a passed deadline decides. Without it the question expires. */
  onExpiry?: NoInfer<Name>;
}

/** The options as they are stored: short forms written out, durations in milliseconds, and none that was not given. */
export interface StoredOptions extends Omit<Outputs<Schema>, "outcomes" | "deadline" | "form" | "edit"> {
  choices: Outcome[];
  form?: JsonSchema;
  edit?: boolean | JsonSchema;
}

export type EchoedOptions = Pick<StoredOptions, (typeof ECHOED_KEYS)[number]>;
