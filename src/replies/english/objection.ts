import { grammar } from "../pattern.js";
import { NEGATION } from "./keyword.js";

/** Refusals, requests for change, and the signs that a reply is neither. */
export const objection = grammar({
  it: "it | this | that | them | these | those",
  lead: "[sorry | unfortunately | i am afraid | oh | um | uh | hmm | actually | thanks but | but | please]",
  mine: "[(from | for | by | with | to) (me | us)] [thanks | thank you | please | sorry]",
  allow: `approve | accept | allow | authorise | authorize | ok | confirm | sign off [on] | agree [with | to]
    | support | proceed [with] | continue | go ahead [with] | do | want | ship | publish | send | merge | deploy
    | release | post | pay | run | <verb>`,

  no: `^ <lead> ([hell | a (hard | firm | definite)] (no | nope | nah | naw) [way] | n | negative | no no
      | (absolutely | definitely | certainly | of course) not | (it | that | this) (is | would be) a [hard | firm
      | definite] no | (my | the) answer is no | i (say | vote) no | 👎 | thumbs down) <mine> $`,
  refusal: `^ <lead> [no] ( [<we> | <it> is | request] (reject | rejected | rejecting | deny | denied | decline
      | declined | refuse | refused | veto | vetoed | disapprove | disapproved | disallow | disallowed | disagree
      | object) [<it>] | [<it> (is | are)] (not (approved | accepted | acceptable | allowed | authorised | authorized
      | ok | happening) | unacceptable | [a] no go | no good) | (<we> (do | can | will) not | do not | let us not
      | never) <allow> [<it>] | please do not | do not | (cancel | abort | stop | scrap | discard | kill | drop | bin
      | block | forget) [<it>] | nack | nak | hard pass | no chance | not a chance | never | under no circumstances
      | permission denied ) <mine> $`,
  we: "i | we",
  wrong: `^ <lead> [no] [i think] ([<it> (is | are | looks)] [totally | completely | all | just] (wrong | incorrect
      | false | untrue | not (right | correct | true)) | <it> is not what i (want | wanted | asked for | meant
      | said)) $`,

  edit: `change | fix | revise | rewrite | rework | redo | reword | rephrase | shorten | lengthen | expand | trim
    | tighten | simplify | clarify | edit | amend | adjust | update | modify | tweak | improve | polish | correct
    | replace | swap | switch | rename | reorder | add | include | mention | cite | remove | drop | cut | delete
    | reduce | increase | lower | raise | soften | tone down | translate | split | use | move`,
  more: `shorter | longer | simpler | clearer | tighter | friendlier | warmer | punchier | softer | cheaper
    | (more | less) (formal | casual | concise | detail | details | detailed | specific | jargon | technical
      | examples)`,
  request: `[please | just | (can | could | would) (you | we) [please | just] | you (need to | should | must) | <we>
      (need | want | would like) [you] to | let us]`,
  change: `(^ | but | please) [no | actually | sorry] <request> (<edit> _ | make (<it> | the _) _ | try again | send
      it back)
    | (^ | but | please) (revise | rewrite | rework | redo | reword | rephrase | shorten | fix | amend | correct
      please) $
    | ^ [a (bit | little) | much] <more> [please] $
    | (^ | but | <it> | the _) [still] (needs | need | requires) [a | some | a (bit | little | lot) [of] | another]
      [more] (work | changes | edits | revision | revisions | rework | rewrite | fixing | polish | pass | detail
      | sources | to be <more>)
    | (^ | is | are | but) [a (bit | little) | way | far | much | still] too (long | short | wordy | vague | formal
      | casual | technical | verbose)
    | ^ (changes (requested | needed | required) | (request | requesting) changes) | _ _ instead $`,
  /** A request for change in form only. */
  noChange: `<edit> (nothing | none | no | me | (is | are | was | looks | look | sounds | approved | accepted | on
      | forward | ahead))
    | make it (so | happen | live) | (use | drop | cut) <it> $ | next time | in future | in the future | afterwards`,
  contrast: "but | however | though | although | except | just",

  automatic: `out of [the] office | (automatic | automated | auto) (reply | response) | autoreply | undeliverable
    | i am (on (leave | vacation | holiday) | currently (away | out))`,
  question: "?",
  condition: `if | unless | provided (that | you | we | it | the | they) | ^ (provided | providing | pending | when)
    | assuming | until | subject to | as long as | so long as | on condition | conditional | conditionally | depends
    | depending | contingent | only (when | after | once) | (approved | ok | yes) pending
    | (once | when | after | as soon as) [the] _ [_] (is | are | has | have | agrees | approves | confirms | signs
      | passes)`,
  hedge: `maybe | perhaps | probably | possibly | might | guess | suppose | think | unsure | not sure | seems | should
    | … | mostly | almost | kind of | sort of | kidding | joking`,
  deferral: `later | tomorrow | not (yet | now) | ^ [please | but] wait | hold (on | off) | get back to
    | (let me | i will | i need to | i have to) (check | ask | look | review | read | think | see | confirm | approve
      | decide)`,
  /** Words that speak against something wherever they stand. */
  alarm: `reject | rejected | decline | declined | deny | denied | refused | stop | hold | wait | cancel | cancelled
    | canceled | void | wrong | mistake | duplicate | fraud | ignore | disregard | correction | actually | instead
    | changed | only | max | 👎`,
  /** A question without its mark. */
  asks: `^ (is | are | was | were | does | did | has | am | can | could | should | shall | may | will | would | do | have)
      (i | you | we | there | they | my | the | anyone) | ^ (is | was | does | did | has) (it | this | that)
    | ^ (who | whose | whom | where | which | why) | ^ (what | whats | how) (is | are | was | do | does | did | can | will
      | would | about | many | much | long | time | to)
    | ^ [please] (tell | show | give | find | remind | teach | help) (me | us)`,
  /** Opens a remark about the writer, which answers only by implication. */
  aboutSelf: "^^ [oh | well | honestly] [,] (i | my | we | our)",
  /** Words in favour of something, wherever they stand. */
  favour: `yes | yeah | yep | sure | ok | alright | fine | good | great | right | correct | perfect | excellent | nice
    | wonderful | brilliant | lovely | approv* | agree* | accept* | allow* | authori* | confirm* | consent* | endors*
    | support* | sign | signed | bless* | permission | green | thumbs | vote | yay | aye | favour | favor | behind | board
    | happy | happier | happily | glad* | pleased | delighted | thrilled | satisfied | content | comfortable | impressed
    | convinced | sold | trust | confident | like (it | this | that | what) | love* | adore | dig | live with | for it
    | take it | certainly | definitely | absolutely | ready | go ahead | go for | proceed | do it | ship* | publish* | send it | (i am | we are) (in | game | down) $ | 👍`,
  negation: NEGATION,
  /** Signs that a reply is about a part, another time or another person, or only acknowledges. */
  limit: `first | half | part | partly | partial | partially | up to | at most | the rest | so far | for now
    | in principle
    | yet | another | the (intro | title | ending | opening | headline | subject | tone) | good start | ignoring
    | rather | prefer | prefers | preferred | [on] second (thought | thoughts) | never mind | nevermind | skip | forget | pass on
    | ^ sorry $ | (that | this) (is | will be) (all | enough) | let you know | objection | objections | concerns
    | (approval | review) (needed | required) | ^ _ (approved | agreed | signed off) (it | this | that) | ^ done $
    | ^ (yes | ok) (and | so) $ | want to $ | good to know | go away | saturday | sunday | weekend
    | next | last (one | time | week | month | year) | monday | tuesday | wednesday | thursday | friday | tonight | soon
    | before | after | once (you | we | it | i | they) | pending | provided | providing | with (changes | edits
    | nits | caveats | caution
      | conditions | reservations | one) | caveat | for staging | the (other | old) | (send | show | give
    | forward) [it | this | that] [to] me
    | (i | we) (would [have] (approve | approved) | will (approve | get | take a | have a | run) | was going)
    | will (approve | do | review | check | look)
    | (needs | need | has | have) to | needs | must | (to be | please | for | awaiting | need) (approve | approved
    | approval | confirm | review)
    | boss | manager | legal | finance | someone | ask | asking | said | says | (he | she | they) | forwarding
    | forwarded | checking | looking into | reviewing
    | thinking | noted | received | receipt | seen | ack | acknowledged | got it | on it | one (sec | second | moment
    | minute) | a (moment | minute | sec) | hang on
    | hmm | hm | meh | eh | ugh | whatever | ish | unlikely | doubt | doubts | concerned | worried | not bad
    | ^ pass $ | hard pass | nope | nah | nay | negative
    | veto | vetoed | nack | abort | halt | pause | block | blocked | scrap | revert | withdraw | retract | revoke
    | unapproved | disapprove | disagree | object | against
    | back | differently | otherwise | nowhere | fail | fails | failed | failing | locally | (looks | seems | is) off
    | (send | forward | pass) (it | this | that) to | too _ | bad | terrible | awful | broken | incorrect
    | missing | typo | typos | error | errors | risky | unacceptable
    | yeah [,] right | oh great | just (great | brilliant) | nice try | good luck | / s | (^ | please | and) <edit>
    | 🙄 | 🤔 | 👀 | 🙃 | 😬 | 😕 | 🤷`,
  /** Made of doubtful words, and in favour. */
  harmless: `(no | without) [further | more | other | any] (problem | problems | issues | changes | objection
    | objections
      | concerns | complaints | worries | doubt | notes) | not a problem | why not | can not wait
    | could not be (better | happier)
    | (sorry | apologies) for | ^ (i | we | have) (approved | agreed | signed off) | (do not | can not) see why not | no reason not to | just (what | right | fine | perfect | do it | go) | 100 %
    | too $
    | but [it | that | this] (does the job | works | will do | is (fine | ok | good enough)) $`,
  quotation: `" | “ | ” | „ | « | » | ' | > | ~`,
  unsure: "not sure | unsure | no idea | kidding | joking | do not know | no , (wait | hold on | hang on)",
});
