import { grammar } from "../pattern.js";

/** Ways of asking that change what a yes, or a "go ahead", means. */
export const asking = grammar({
  /** Common words that are English only. */
  marker: "the | this | that | these | it | you | your | should | shall | would | with | and | please | are | for | to",
  link: "and | plus | also",
  asksRelease: "ship | publish | send | merge | deploy | release | post | launch | submit",
  asksPay: "pay | payment | refund | transfer | invoice | expense",
  asksRefund: "refund | reimburse | reimbursement | expense",
  asksBook: "book | booking | reserve | reservation | buy | purchase | order",
  asksDelete: "delete | deletion | remove | removal | erase",
  /** What comes before the verb of a proposal. */
  proposal: `(should | shall | can | may | could) (i | we) [now | also | just] [go ahead and]
    | (want | like | wish | need | care | ok | ready | safe | fine | good | permission | approval) [for] [me | us] to
      [go ahead and]`,
  verbPlace: `(^ | <proposal> | (i | we | you) [will | should | would | rather] | please | (going | about | plan
      | have) to | (or | and | /) [to] | be | is (it | this | that) | (about | with | recommend | suggest)) [really
      | still | just]`,
  halt: `stop | stopped | stopping | cancel | cancelled | canceled | cancelling | canceling | abort | aborted | halt
    | halted | block | blocked | blocking | reject | rejected | rejecting | deny | denied | decline | declined
    | refuse | refused | veto | hold | held | pause | paused | suspend | suspended | freeze | frozen | postpone
    | postponed | delay | delayed | defer | deferred | wait | skip | skipped | withhold | withdraw | abandon | discard
    | discarded | scrap | kill | disallow | prevent | void | call (it | this) off | call off | turn (it | this) down
    | turn down | give up | back out | revise | revised | redo | rework | rewrite | rewritten | try again
    | send (it | this) back | avoid | refrain | disapprove | oppose | forbid | omit | do without
    | (leave | keep) _ [_] (unpublished | unsent | unpaid | unmerged | unapproved | alone | back)`,
  halting: `<verbPlace> <halt> | on hold
    | (need | needs | want | like | make | require | request) [any | some | more | further] (changes | edits
      | revision | revisions | work)`,
  /** Offers a step before going on, so that "looks fine" declines it. */
  detour: `<proposal> (ask | check | double check | verify | review | test | consult | investigate | fix | correct
      | edit | improve | shorten)`,
  /** With the plainest negations of other languages, which would otherwise pass for a plain question. */
  negated: `not | never | no longer | nobody | against | ^ [¿] no _ | nicht | kein | keine | pas | não | niet | inte
    | ikke | nie | не`,
  approving:
    "approve | approved | accept | allow | ship | publish | proceed | continue | ok | good | send | merge | deploy",
  /** Asks what is wrong, so that "no" is the good answer. */
  faultFinding: `(any | some | have | are there | is there [a | an]) [other | further | more | last | final | major]
      (objection | objections | concern | concerns | problem | problems | issue | issues | changes | edits | comments
      | feedback | reason | reasons | errors | error | mistakes | mistake | risk | risks | blockers | corrections
      | doubts | questions)
    | ^ (objections | concerns | problems | issues | changes | edits | comments) $
    | (you | anyone | anybody) (mind | object | disagree | opposed)
    | (^ | there | is | see) anything [else] (wrong | missing | amiss | off | incorrect | to | you | i | that | else)
    | (miss | missed | forget) anything | something (wrong | missing)
    | ^ (is | are | does | do) _ [_] [_] [look] [a | an] (wrong | incorrect | broken | bad | unsafe | risky
      | dangerous | too _ | spam | fraud | fraudulent | suspicious | scam | problem | mistake | error | duplicate
      | inappropriate | offensive | harmful | unacceptable)
    | be [a | an] (wrong | bad | mistake | problem | error | unsafe | unwise | risky | dangerous)
    | ^ (does | do | would | will | could) _ [_] [_] (violate | breach | break | contradict | infringe | leak)
    | as [a] (spam | fraud | fraudulent | suspicious | scam | duplicate)`,
  /** Asks for a review, to which "sure" promises one. */
  errand: `(can | could | would | will | did | have) you [please | had] (review | reviewed | check | checked | read
      | look | looked | see | seen | proofread | (take | have | a) [a] look)
    | (have | got) a (minute | moment | second)`,
  /** Undoes something, so that "ship it" or "pay it" asks for the opposite. */
  undoing: `delete | deleted | deleting | deletion | remove | removed | removing | removal | erase | wipe | purge
    | destroy | truncate | terminate | revert | roll [it | this] back | rollback | undo | unpublish | revoke | disable
    | deactivate | retract | reverse | escalate | quarantine | ignore | (take | shut | tear) [it | this] down
    | drop | <verbPlace> <alsoNoun> | (to | and | then) <alsoNoun>`,
  /** Changes the work, so that "fine as it is" and "ship it" decline. */
  altering: `<verbPlace> (add | change | update | replace | swap | switch | rename | reword | rephrase | translate | expand
    | extend | trim | cut | increase | raise | reduce | lower | adjust | modify | insert | include | refactor | upgrade)`,
  offer: "would you like | do you (want | need) | (want | need) me to",
  /** These undo something only as verbs: "Send this report?" does not. */
  alsoNoun: "archive | dispute | close | recall | flag | report | keep",
});

/** These only look like a choice, a negation, an undoing or a check. */
export const IDIOMS =
  /\b(?:yes (?:or|\/) no|yes\/no|y\/n|or not|(?<=I am |I'm )not mistaken|drop(?=[- ](?:it )?off\b)|(?<=to )check(?= (?:in|out) (?:on|today|tomorrow|next)\b))\b/gi;

export const SYNONYMS = [
  ["book", "reserve"],
  ["buy", "purchase"],
];

/** Either may be a way to book something, but neither stands for the other. */
export const [BUYING, RENTING] = [
  ["buy", "purchase"],
  ["rent", "hire"],
];

/** Verbs that send reviewed work on its way. */
export const RELEASE_VERBS = [
  "ship",
  "publish",
  "send",
  "merge",
  "deploy",
  "release",
  "post",
  "launch",
  "submit",
  "land",
];

/** The same, done. */
export const RELEASED = "shipped published sent merged deployed released posted launched".split(" ");

/** What else sends work on its way, when the question names no action of its own. */
export const ROLL_OUTS = [
  "roll it out",
  "go live",
  "get it out",
  "get this out",
  "get it out the door",
  "push it",
  "push it out",
  "put it live",
  "take it live",
  "push it live",
  "push to prod",
  "run it",
  "pay it",
  "pay",
];

export interface Transaction {
  cues?: string[];
  verbs: string[];
  nouns: string[];
}

/**
 * Verbs that may stand for each other after a yes, with the nouns for what they do. The question must have one of these
 * words, or else one of the `cues`: after "Publish this video?", "I want to watch it" puts the answer off.
 */
export const TRANSACTIONS: readonly Transaction[] = [
  {
    verbs: ["book", "reserve", "schedule", "buy", "purchase", "order", "rent", "hire"],
    nouns: ["booking", "reservation", "reservations", "appointment", "purchase", "order", "rental", "transaction"],
  },
  { verbs: ["pay", "transfer"], nouns: ["payment", "transfer", "transaction", "money", "funds"] },
  {
    cues: ["play", "watch", "listen", "hear"],
    verbs: ["play", "watch", "see", "hear", "listen to", "listen", "start", "begin"],
    nouns: ["song", "track", "music", "movie", "film", "video"],
  },
  { cues: ["add"], verbs: ["add", "create"], nouns: ["event", "calendar"] },
  { verbs: ["refund"], nouns: ["refund"] },
  { verbs: ["deploy"], nouns: ["deployment", "deploy", "release", "rollout"] },
  { verbs: ["merge"], nouns: ["merge"] },
  { verbs: ["publish"], nouns: ["publication", "publishing"] },
];

/** What gets booked or bought. The words of a row name the same thing. */
export const GOODS = [
  "ticket tickets seat seats spot",
  "room rooms hotel",
  "table restaurant",
  "car vehicle",
  "ride cab taxi",
  "flight flights plane",
  "movie film",
  "visit viewing tour showing",
  "meeting call",
].map((row) => row.split(" "));

/** What may be booked too, but is no sign of a booking. */
export const PLACES = "house home property apartment place location event concert game match bus train slot".split(" ");

/** What a yes may ask for after details were only read back, with no action named. */
export const AFTER_CONFIRMING = {
  verbs: ["book", "reserve", "play", "schedule"],
  acts: ["booking", "reservation", "appointment"],
  nouns: [
    "booking",
    "reservation",
    "appointment",
    "flight",
    "ride",
    "tickets",
    "ticket",
    "table",
    "room",
    "car",
    "song",
    "movie",
  ],
};

/** Verbs that take their sense from their noun, as in "make the payment". */
export const LIGHT_VERBS = [
  "make",
  "do",
  "get",
  "place",
  "process",
  "issue",
  "initiate",
  "complete",
  "start",
  "set",
  "set up",
];

/** Nouns for the whole of what is under review. A part, such as "the intro", is not among them. */
export const WORK_NOUNS =
  "draft version changes change details information info plan proposal request pr patch diff fix update revision".split(
    " ",
  );

/** Verbs for the reviewer's own job: to repeat one is to put the answer off. */
export const REVIEW_VERBS = new Set(
  `review check verify confirm approve read look see proofread inspect test validate consider think discuss ask tell know
  have be give provide choose pick decide change edit fix correct sign comment`.split(/\s+/),
);

export const DETERMINERS = new Set("a an the this that these those my our your some any it them".split(" "));

/** Words that end a verb's direct object. */
export const AFTER_OBJECT = new Set(
  `to for from with without at on in of by about into as including before after now today tomorrow here there then please
  right so because that which is are if ? ,`.split(/\s+/),
);

/** Words with which a question can open that are not its verb. */
export const QUESTION_WORDS = new Set(
  `is are was were am do does did has had can could will would shall should may might what which who why how when where
  any all so and but ok like`.split(/\s+/),
);

/** Verbs that a yes may repeat when the question has them in any form. */
export const EVERYDAY_VERBS = "add create play run start save install apply visit watch open".split(" ");
