import { grammar } from "../pattern.js";
import { NOTE_RULES } from "./note.js";
import { RESTATEMENT_RULES } from "./restatement.js";

/** The clauses that an approval may be made of. A word that no clause accounts for stops the approval. */
export const approval = grammar({
  ...NOTE_RULES,
  ...RESTATEMENT_RULES,

  // Parts of clauses. A <name> that is not a rule here is a slot, which slots.ts fills from the question.
  it: "it | this | that | them | these | those | (it | that) all | all of (it | this | that | them) | everything",
  whole: `<it> | (the | this | that | these | those | your | all [of] [the | your]) (<topic> | <work>)`,
  subject: `it | this | that | these | those | all | everything | both | (it | this | that | these | those | they) all
    | all [of] (it | this | that | these) | (everything | what | all [that]) (here | you have | you [just | have] (said | mentioned | stated | listed))
    | (every | each) detail | [the | this | that | these | those | your | all [of] [the | that | your | those
    | these]] [new | updated | revised | latest
      | final] (<topic> | <work>)`,
  we: "i | we",
  weAre: "i am | we are",
  very: `very | really | so | absolutely | totally | completely | perfectly | entirely | definitely | certainly
    | exactly | precisely | surely | fully | all | super | indeed | truly | actually | just so | 100 % | more than`,
  good: "<praise> | ok | alright | all right",
  praise: `good | great | fine | perfect | excellent | awesome | wonderful | fantastic | amazing | brilliant | superb
    | terrific | splendid | lovely | beautiful | outstanding | ideal | cool | nice | solid | acceptable | spot on
    | bang on | flawless | fabulous | marvellous | marvelous | delightful | stellar | top notch | neat | sweet | super
    | grand | smashing | magnificent | phenomenal | spotless | impeccable | satisfactory | suitable | agreeable
    | convenient | on point | fab | peachy | swell | just about (ideal | perfect)`,
  accurate: "[quite] (correct | right) | accurate | true | exact | valid | in order",
  quality: `[<very>] (<good> | <accurate>) | just (fine | right | perfect | great) | good enough`,
  mine: `(to | by | with | for | from) (me | us) [too | as well]
    | (from | on | at) (my | our) (side | end | perspective | part | point of view) | [from] here`,
  asIs: `as [it] is | as written | as proposed | as drafted | as it stands | as planned | as requested | unchanged
    | (without | with no) [any | further] (changes | edits)`,
  keeping:
    "<asIs> | no [further | more] (changes | edits) | nothing to (change | fix) | not change | no need to change",
  after: "[now] [<mine> | <asIs>] [now | [then] too | then | also | indeed | for sure | as well]",
  manner: "[just] fine | [very | really] well | good | great | ok | perfectly | perfect | nicely",
  needs: "(my | our) (needs | schedule | plans | requirements | purposes | budget)",
  /** What a verdict says of its subject. */
  suits: `[all | also | still | really | definitely | certainly | sure | totally | absolutely] (
      (is | are) [also | still] ([<very>] <good> | a <praise> (fit | match))
      | ([does | do] (look | sound) | looks | sounds) (<quality> | like a <praise> (fit | match))
      | (works | [does | do] work) [out] [<manner>] | (suits | [does | do] suit) (me | us) [<manner>]
      | (meets | matches | fits | suits) <needs> [<manner>] | matches what <wanted>
      | (will | (is | are) (going to | gonna)) [also] (work [out] | suit (me | us)) [<manner>])
    [for <needs>] <after>`,
  fault: `objection | objections | concerns | issues | problems | complaints | blockers | notes | comments | changes
    | edits | corrections | reservations | remarks | errors | mistakes | red flags | nits`,
  go: `go [right | on] ahead [with (<whole> | (the | this | that) <named>) | <asIs>] | proceed [further | ahead | on | with (<whole> | the <named>)
    | <asIs>] | continue | (carry | go) on [with <whole>]
    | continue with <whole> | go for it | (move | go) forward [with <whole>] | move ahead | go with (it | this | that)
    | do (it | that | this | so) | (go (on | forward) | proceed) with [the] (process | <named>)`,
  perform: `(<verb> | <release>) [<whole> | <verbObject>] [out | live | off] [<asIs>] | <release> away | <rollOut>
    | ship ship [ship]`,
  verbObject: "[a | an | the | this | that | my | our | these | those | some] <topic>",
  urge: `[please [do | kindly] | kindly | definitely | absolutely] [just] [go ahead and] | [please] (let us | feel free to) [go ahead and]
    | (you | we) (can | may) [now] [go ahead and] | you are (free | clear | cleared | good | ok | welcome | all set) to`,
  emphatic: "definite | big | huge | clear | firm | strong | solid | easy | enthusiastic | resounding",
  wanted: `<we> [have] [just | really] (want | wanted | need | needed | would like | asked for | requested | meant
    | said
      | had in mind | asked | have in mind | (am | was | are | were) ((looking | waiting | hoping | asking) for | after | thinking | wanting) | require | expected | told you | agreed | discussed
    | like) [[you] to do] [now]`,
  promptly: "[for (me | us)] [<atOnce> | then] [please]",
  atOnce: "now | right now | right away | straight away | immediately | at once | asap | as soon as possible",
  praised: `(<good> | <accurate>) (work | job | stuff | answer | response | result) [<everyone> | on (it | this)]`,

  // Agreement with the question, whatever it asked.
  yes: `[oh | ah | why | well | hell | heck | actually] (yes | yeah | yep | yup | yeap | yea | aye | yah | ya | ye | yeh) [[,] please
      | indeed | sir | ma'am | madam | definitely | [,] very much so | to a tee] [[,] ((<we> | you) [really | sure
    | certainly | very much | definitely] (do | would | did | have | can
      | may) | i am | (you | they | we) are | (it | that) [sure | certainly] (is | was | does | would | will)) ($ | please | thanks
      | thank you)]
    | ^ (very much so | bingo | <accurate> on all (counts | points) | right on [the money] | exactly (that | so) | definitely [,] i would | you bet | you betcha | uh huh
    | without a doubt | no doubt | very well | gladly | with pleasure) $ | ^ (y | right you are) $
    | affirmative | ^ (sure [thing] | of course | [most] (absolutely | definitely | certainly)) [[,] <we> (do | would) $]
    | ^ (exactly | precisely | obviously | naturally | indeed | surely | for sure | totally | 100 % | [indeed [,]] i [sure | certainly] do
    | i (sure | certainly | definitely) would | you (sure | certainly | definitely) (do | did | have | are | can) | (sure | certainly) (do | is | would | did) | i would please | it (sure | certainly) is | you know it
      | indeed [,] (i am | it is)) $
    | ^ <very> right ($ | <verdict>) | ^ [<very>] (correct | true) ($ | thanks | thank you) | ^ (yes | yep | yup
    | yeap) [,] right $
    | (it | that | this | they) [really | definitely | certainly | sure] (is | are | would be | will be) [<very> | also | most (certainly | definitely)] (<accurate>
      [and (<accurate> | confirmed)] | right on the money | a fact | so $ | the (case | truth)) <after>
    | (it | that | this) is [a | the] [<very>] <accurate> (one | statement | information | <work>)
    | (it | that | this) is (a [<emphatic>] yes [from me] | [exactly | precisely | definitely] it [exactly]
      | the (one [for me | <wanted>] | [exact | very] (thing | deal | <named>) <wanted> | plan | place | ticket)
    | affirmative)
    | (it | that | this) would be [a] yes | ^ [a] <emphatic> yes [from me] | ^ a yes [from me] | yes (from | for) me
    | (i (say | vote) | (my | the) (answer | vote | response) [to (that | this)] is) (yes | affirmative)
    | you are [<very>] (right | correct | spot on) [(about | on | with) (<it> | all counts)]
    | ^ [<we>] [fully | strongly | totally | completely] (agree | agreed | concur) [(with | to) (<whole> | you)]
      [100 % | completely | fully]`,
  okay: `^ (ok | k | kk | okk | okey [dokey] | okie [dokie] | a ok | alright | all right | alrighty) [then]
    | [^ [a] <emphatic> ,] 👍 [<mine> | , <mine>] | ^ [[a] <emphatic> | two] thumbs up [<mine>] | ^ (deal
    | it is a deal) $ | ^ [<we>] (confirm | confirmed) $
    | <we> [do | so | hereby | can] confirm [<subject> | the same | [the | this | that] <named>] ($ | and)
    | <subject> (is | are) [all] confirmed [<mine>]
    | ^ [all | <work> | <named>] confirmed [and <accurate>]`,

  // A judgement of the thing under review.
  verdict: `(<okay> | <praise>) [,] <likely> | ^ [(oh | ah | wow) [,]] <subject> <suits>
    | ^ [it] (sounds | looks) like <subject> (is | are) <quality>

    | ^ [<subject>] sounds like a (winner | [<very>] <praise> (choice | option | one)) <after>
    | (that | this | it) (is | would be | will be) [a | an] [<very>] <praise> (choice | plan | idea) <after>
    | <we> like the sound of (it | that | this) $
    | (lgtm | sgtm | wfm | lg) [now | too | as well] | ^ (it | this) is ready $ | ^ [<subject>] (looks
    | look) (ready | clean | sane) [<mine>] $ | ^ r + $
    | ^ [<subject> (is | are | looks)] (ready | good | ok | cleared) for <outlet> <after>
    | ^ [<subject>] (seems | seem) <good> (to | by) (me | us) | [<we>] can not fault (it | this)
    | <we> (support | endorse) <whole> | gtg | g2g | ^ [<very>] <praise> <after>
    | ^ <good> (<mine> | <asIs>) | <very> (ok | alright)
    | ^ (all | everything) (correct | ok | fine | set | clear | in order) <after> | ^ we are [all] (good
    | set) [<mine>] $ | all good <after>
    | ^ (confirming | [<we>] [can] confirm) [that] <subject> (is | are) (<quality> | (good | ready) to go) $
    | and (it [all] | this | that | everything | all) (is | looks) <quality> $ | ^ good enough <mine>
    | ^ [<very>] <praised> [to [the | my] <request>] $ | ^ (well | nicely) done
    | [<subject> | that is] [now | all | sure | really | does | do] (looks | look | sounds | sound | reads) (<quality> | well | about right
    | pretty (good | great)) [and
      <quality>] <after>
    | ^ looking <good> <after> | [<subject>] sounds like a [<good>] (plan | idea | deal)
    | ^ [now] <subject> (is | are) [now | all | also | still] [<very>] <good> [and <quality>] <after>
    | (that | this | it) is ([<very>] <good> | just (fine | right) | good enough) <after>
    | (everything | all [of] [that | this | it] | (that | this | it) all) is <quality> <after>
    | (that | this | it) is all <accurate>
    | (^ | the | that | this | those | these | your | all [of] [the | that | those | these]) (<topic> | <work> | statement | summary)
      [you have] (is | are) [now | also] <quality> <after>
    | your (answer | response | understanding) (is | was) (<quality> | confirmed)
    | [now] (everything | what) you (have | [just] said) is <quality> | (those | these) are <quality> <after>
    | (that | this) (would | will | is (going to | gonna)) [also] be ([<very>] <good> | just (fine | right | perfect)) <after>
    | (that | this | it) is [a | an] [<very>] <praised>
    | (^ | <subject>) [really | totally | definitely] (works [out] | suits [me | us] | (suits | fits [into]) my (needs
      | schedule | plans)) [<manner>] <after>
    | <subject> (is | are) [<very>] to my liking
    | ((that | this) would [also] | (that | this | it) will) (work [out] | suit (me | us)) [<manner>] <after>
    | (that | this) will do [it | nicely | fine | just fine] [for me] $ | <subject> [all] checks out [fine]
    | (^ | <we>) [really] (love | like) (it | this | that) $
    | <we> (would [really | definitely] | (sure | really | certainly) would) (like | love) that [a lot | very much]
    | (^ | <weAre>) [<very>] (happy | satisfied | comfortable | fine | good | ok | cool | on board) with <whole>
      [going (out | live | ahead)] <after>
    | <weAre> ([<very>] (happy | satisfied) | on board | all for it | in favour | in favor) $
    | (that | this | it | (this | that) one) (is | would be | sounds like) [exactly | precisely | just] what <wanted>
    | (that | this | it) (is | was) [exactly] my (request | order) | (those | these) are my instructions
    | (that | this | it) sounds like it (will | would) work
    | ^ (exactly | just) (what <wanted> | (as | like) <we> (wanted | asked | requested | instructed | said))
    | ^ you [have] hit the nail on the head [there]
    | ^ you [have] (heard | understood | understand | read) [me | it] (right | correctly | perfectly | well) | <weAre> down (with | for) (it | this | that) $
    | (it | this | that) [really] fits [in] [with] my (schedule | plans | needs) | and (fits | suits) my (schedule
    | plans | needs)
    | <slipped> | (^ | you [have]) nailed it
    | you [have] [finally] (got | gotten | get | have | understood | understand | did | done) [<it> [one | down] | me
    | every detail | [my | [all] the] (<request>
      | <work> | answer)] ([<very>] (right | correct) | correctly | perfectly | exactly) [now]
    | you [have] [finally] got (it [all] [down | figured out] | that | everything) [now] $
    | (^ | we are | you are | <subject> (is | are | looks)) [all] (good | ready) to go <after>`,
  /** A verdict with a slip of grammar that leaves no other reading. */
  slipped: `(that | it | this) is (works | work | sounds | looks | suits [me]) ([<very>] <good> [<mine>] | <mine>)
    | ^ (that | this) [it | is is | is be | is was | are] <quality> $ | ^ (that | this | it) is (does it | suit me | work) [for me] $ | (that | it | this) work [fine | well | great] for (me | us)
    | (that | it | this) is pretty (good | great) <mine> | (^ | <praise>) that <praise> $
    | ^ the (is | sounds | looks) <quality> $ | <subject> [(is | are)] found <accurate>
    | ^ (that | this) <praise> (<mine> | please) | ^ (that | this | it) sound <quality> <after> | ^ is <good> <mine>`,
  /** Where released work goes. "For staging" would be a condition. */
  outlet: "release | publication | publishing | payment | production | prod | launch | merge | deployment",
  /** Of the verdicts, those that can only be about the proposal. */
  consent: `lgtm | sgtm | wfm | gtg | g2g | sounds | no [further] (objection | objections | concerns) | not object
    | (<good> | works) (by | with | for) (me | us) | (good | ready) to go | on board | all for it`,
  request: "request | order | command | instruction | instructions",
  noObjection: `[<we> (have | see | found) | there are] (no | zero) [further | more | other] <fault> [needed
      | required | necessary | found | at all | whatsoever | (with | to | on | about) <whole>] [<mine>]
    | [<we> (have | see)] no (problem | issue) (with <whole> | <mine>)
    | [<we>] (do | can | could | did) not (spot | find | see | have) (any <fault> | anything wrong) [with <whole>]
      [<mine>] | <we> do not object
    | [<we> (have | see) | there is] nothing (wrong | [more | else | further] to (add | change | fix | flag)) [with
      <whole>] [<mine>]
    | [<we>] would not change (a thing | anything) | no need to change anything`,

  // An instruction to go on.
  proceed: `(^ | and | so | <verdict>) <urge> <go> <promptly> | go ahead | go for it | make it (so | happen)
    | ^ go go go $ | ^ sure [,] why not $ | ^ (please do | by all means | let us (go | roll) | go | full (steam
    | speed) ahead | fire away
      | let it rip) $
    | <we> (want | would like | wish) [you] to <go> <promptly>`,
  act: `(^ | and | so | <verdict>) <urge> <perform> <promptly>
    | [<subject> (is | are | looks) | you are | we are] (ok | good | fine | ready | clear | cleared | safe
      | confirmed) [for you] to (<perform> | <go> | go [ahead | out | live] | be <released>) <after>
    | (^ | <subject>) can [now] be <released> [now | <asIs>] $
    | (^ | <weAre>) happy (for you to | to) (<perform> | <go>) | (it | this | that) can go (out | live | ahead)
    | (^ | <weAre>) happy for <whole> to go (out | live | ahead)
    | <we> (want | would like) you to <perform> <promptly>
    | ^ (<urge> | <we> [really | actually | do] (want | would [really] (like | love) | wish) [you] to) <order> <promptly> $
    | ^ (<urge> | <wish> [you] to) <verb> (<thing> | it) [for (me | us)] <promptly> $ | you have my (permission
    | approval) to (<go> | <deed>) $
    | <we> [really | definitely | do] (want | would like | would love | wish) to <verb> (<it> | <verbObject>)
      <promptly>`,

  // Approval by name, which no wording of the question turns round.
  blessing: "approval | blessing | ok | go ahead | sign off | permission | green light | thumbs up | stamp of approval",
  granted: "approved | accepted | authorised | authorized | granted | signed off | greenlit | cleared",
  explicit: `(^ | and | <verdict>) (<granted> | approve | accept | allow | authorise | authorize | <label>) [<mine>
      | <asIs> | in full | on behalf of (the team | us all) | with (thanks | pleasure) | to <release> | for <outlet>]
    | ^ (approve | accept | allow | authorise | authorize) <whole> [<asIs>]
    | (<we> [hereby | fully | do | happily] | (^ | <weAre>) happy to) (approve | accept | authorise | authorize | sign
      off | sign <it> off | green light | greenlight) [[of | on] <whole>] [<asIs>]
    | ^ [<we>] (also | 100 % | totally | fully | happily | gladly) (approve | approved) | ^ (sign off | approval
    | go ahead | go) from (me | us) $
    | (^ [<weAre>] giving | <we> give) [<it> | you] (the | my | our | a) <blessing> $
    | (^ | <weAre>) (approving | signing off on) <whole> | ^ (approving | signing off | sign off | stamped) [now] $
    | ^ signed off on <whole>
    | (<subject> (is | are) | ^ (all | <topic> | <work> | <named>)) [hereby | fully] (approved | accepted | authorised
      | authorized | signed off) [<mine> | <asIs>]
    | consider (it | this) approved | (permission | approval) (granted | given) | ^ approval confirmed $
    | (you have [got] | (it | this) (has | gets)) (my | our) [full] <blessing>
    | you have [got] the (go ahead | ok | all clear) $
    | [you have [got] (the | a)] (green light | greenlight) [<mine>] | (it | this | that) is [definitely] a (go
    | thumbs up | green light | lgtm) [<mine>]`,

  // Harmless beside a firm approval, and no approval alone.
  courtesy: `[many] (thanks | thank you) [so [very] much | very much | kindly | a lot | a million | again | all | team | everyone
      | both | folks | a ton | a bunch] [for (this | that | everything | <effort> | (the | your | you | all [of] (the | your)) [quick
    | fast
      | speedy | hard | kind | <praise>] <effort>) [on (it | this)] [[so] (quickly | fast)]]
    | ^ right , | cheers | [much] appreciated | [i] [really] appreciate (it | that | (the | your) <effort>) | please ($ | thanks | thank you)
    | (my friend | mate | buddy | sir | ma'am | man | dude | pal) $ | 🙂 | ^ dear <everyone> $ | ^ (hi | hello | hey | hiya
    | [good] (morning | afternoon | evening)) [there | <everyone>] $
    | ^ have a (good | great | nice | lovely) (day | weekend | evening | one) $
    | ^ ([best | kind | warm] regards | best | best wishes | all the best | sincerely) $
    | ^ (sorry | apologies) for the (delay | wait | (late | slow | delayed) (reply | response | review)) $
    | ^ (sent from my (iphone | ipad | phone | android) | get outlook for (ios | android)) $`,
  effort: `help | assistance | work | update | updates | fix | fixes | changes | edits | effort | turnaround | draft
    | revision
    | patience | cleanup | clean up | write up | writeup | summary | explanation | context | heads up | reminder
    | checking | helping [me] [out] | asking | waiting | sharing | clarifying | explaining | putting (it | this) together
    | (fixing | doing | updating | handling | sending | writing | drafting | preparing | sorting | tackling | sharing
      | turning | picking | cleaning | taking care of | working on) (it | this | that) [over | up | out | around]
    | (addressing | making) (the | my | those) (comments | feedback | changes | edits)`,
  everyone: "all | team | everyone | everybody | folks | both",
  aside: `^ (no problem | no worries | [much] better [now] | (that | this) is [much] better) $
    | ^ [<we> [have]] [just] (checked | reviewed | read | tested | verified | double checked | (looked | went) (over
      | through)) [<whole> | the <sums>] [over | through | again | locally | twice]
    | ^ [<very>] <praise> (idea | plan | draft | call | cleanup | clean up | fix | change | refactor | write up
      | writeup | improvement | read | piece | summary) $ | ^ same here
    | ^ [<subject> (is | are | looks | reads)] [<very> | much | nice and] <virtue> [and <virtue>] [now] $
    | ^ [<we> have] no [further | more | other] (questions | feedback | suggestions | doubts | hesitation) [<mine>] $
    | ^ (bravo | nice one | kudos)
    | ^ [all] [my | the] (comments | concerns | points | feedback) [is | are | has been | have been] [now] (addressed
      | resolved) $ | ^ <mine>
    | ^ ([the] <sums> | they) [all] ((look | looks | is | are) <quality> | (check | checks) out | (add | adds) up
      | match | matches) | ^ nothing [else | more | further] <mine>
    | ^ [<we> [have]] [just] (had | took | taken) a [good | close | final | second] (look | read) [through | over]
    | ^ ([all] [the] (tests | checks) (pass | passed | [are] green) | ci (passes | passed | [is] green)) $
    | (thanks | thank you | cheers | ^ (hi | hello | hey | dear)) [,] 👤
    | ^ ([best | kind | warm] regards | best | sincerely) , 👤 | ^ [<subject>] (makes sense | is clear) [<mine>]`,
  /** Praise for one quality, which says nothing of the rest. */
  virtue: `clear | clean | clearer | cleaner | improved | thorough | polished | tidy | concise | readable | helpful
    | useful | elegant | simple | straightforward | impressive | strong | sharp | crisp | well (written | put | argued
      | structured | explained | researched)`,
  sums: "numbers | figures | total | totals | amount | amounts | maths | math",
  guess: `^ (seen | received) (and | $) | ^ (noted | no reason not to | (merging | shipping | publishing) [now]
    | why not | understood | got it | ack | acknowledged | not a problem | none <mine> | [<subject> is] good
      enough | ([<subject>] looks <good> | lgtm) overall | overall [,] [<subject>] looks <good>) $
    | ^ [<subject>] (seems | seem | should be) (<quality> | reasonable) <after>
    | ^ [<subject>] (should work | (looks | sounds) (reasonable | sensible)) <after> | ^ i think <verdict>`,
  no: "^ (no | nope | nah | none | not at all) [<mine>] $",
  link: "and | so",
  /** To an offer, these mean "no, thank you". */
  politeNo: `^ (we are [all] (good | set) | all set | (that | it) is (ok | alright | all right)) $
    | ^ ((that | it) is fine | all good) , (thanks | thank you)`,

  /** Made of approving words, and not meant. */
  insincere: `some (money | funds) | yeah [,] (right | yeah) $ | sure [,] right | is just great | oh [,] (that | this | it) is just | sure [,] sure | ok [,] ok [,] ok
    | fine [,] fine
    | ^ correct , (please | and | so) | do (it | that | this | so) [,] and | just <release>
    | (send | post | submit) [all] (the | your) <work> | <release> [all] [the] (details | information | info)
    | ^^ [ok] [,] (that | it) is (ok | alright | all right) , (thanks | thank you) | ^ all set , (thanks | thank you)
    | ^^ (<okay> | <yes> | <praise>) [,] (thanks | thank you) for the (reminder | heads up)
    | ^^ that is it [,] (thanks | thank you) | ^ we are [all] (good | set) , (thanks | thank you)`,
});
