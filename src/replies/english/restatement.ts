/** Rules of the approval grammar for what people add to a yes: the action again, or words too weak to approve alone. */
export const RESTATEMENT_RULES = {
  /** Says again what the question proposed, in its words or near ones. */
  deed: `(<verb> | <kin>) [<it> | (this | that) one | the same | <thing> [(for | at | in | to) <thing>]]
    | (book | reserve | buy | rent | schedule | order) (me | us) <thing> | (start | begin
    | continue) [to] <doing> [<it> | <thing>]
    | set (it | that | this) up | (organise | organize | arrange) <thing> | <confirmed> [<it> | the <confirmedThing>]
    | arrange (it | that | this)
    | <light> ([me | us] <thing> [(for | of) <thing>] | it | that | them | so) | <go> [with <thing>] | go with <thing>
    | (have | get) (<thing> | <it>) [booked | reserved | bought | made | done | scheduled | played | started]`,
  thing: `[a | an | the | this | that | my | our | these | those | some] [<named> | <mentioned>] <named> | <single>`,
  circumstance: `[for (me | us)] [here | [in] there] [<tail> | for (rent | rental) | (for | on | at) that (day | date
    | time) | (for | at | to
      | from | on | with | in) (it | them | (this | that | the) (<mentioned> | one))] [for (me | us)] [now | right now
      | right away | then] [please]`,
  wish: `<we> [really | definitely | certainly | do] (want | would [really] (like | love) | like | wish | need)
    | <we> (require | actually (want | would like) | (would | do) very much (like | want) | will (need | want)
    | would want) | <weAre> (ready | interested)`,
  restatement: `(^ | and | so | please | <verdict>) (<urge> | help me [to]) (<deed> | <go> and <deed>) <circumstance>
    | [please] help me (in | with) <doing> <thing>
    | (^ | please) (can | could | would | will) you [please] ([help me [to]] <deed> | help me with <it>)
      <circumstance> [?]
    | <wish> ([you] to [go ahead and] <deed> | <thing> [booked | reserved] | <it> | in (<thing>
    | <doing> <thing>)) <circumstance>`,
  /** Too weak to stand beside anything less than a yes. */
  echo: `^ <we> (want | need | would like | would love) [to] ($ | please) | ^ no problem $
    | (this | that) one (is | looks | sounds) <quality> | ^ (can | could | would) you [please] <go> [please]
    | (^ | and) <urge> (confirm | try) (it | that | this | the same | <thing>) [for (me | us)] [please]
    | <urge> <deed> <circumstance>
    | ^ [<subject> | that is] (should | ought to) (be <quality> | work [[just] fine | well] | do [it
    | the trick]) <after>
    | ^ (that | this | it) would (suit | be it | be [<very>] (helpful | fun)) $ | ^ (that | this) is (all
    | everything) [<we> (need | needed | want) [from you]] $
    | ^ [now] (it | this | that) is <quality> | ^ <accurate> now $ | ^ (let us | roger [that] | finally | i am ready
    | please <we> would | confirming [it]) $
    | ^ <we> (would like | would love | want) too $ | <we> can not wait to <deed> | <we> [will] go with (it | this
    | that) [one]
    | (that | this | it) is (what | the <named>) <we> (want | would like | need) [to <deed>] | (that
    | this) is a <good> choice
    | ^ <we> will need <thing> <circumstance> | ^ now is <good> | ^ please and (thanks | thank you)
    | ^ [that | it | this] [is | would be | will be] <quality> <after> | ^ (that | it) is [all] well $
    | ^ then <verdict> | ^ (exactly | now) [please] $
    | <weAre> [<very>] (excited | looking forward to it) $ | <we> would appreciate (it | that) | ^ <we> will (reserve
    | book | rent | take) (<it> | <thing>) <promptly>
    | ^ [and] we are all set $ | ^ (that | this) does it [for me] $ | ^ (book | reserve) (me | some) $
    | ^ you are (a genius | the best) $
    | ^ (i am | it is | <we> (would | do) please | <we> will (like | love) (it | that)) $ | ^ (that | this
    | it) (should | would) be better $
    | ^ you (have been | are) [<very>] (helpful | <praise>) $ | ^ (those | these) are [all] the details $
    | <wish> to (get | buy | book | reserve) (some | one) [now] $
    | ^ (please confirm | <wish> to confirm [<it> | <thing>] | <we> can not wait | i am [100 % | <very>] (sure | certain
      | positive)) $
    | ^ <thing> please | <we> will (take | rent | buy | book) <it> | ^ (is | will be) <quality> <after>
    | ^ <accurate> (one | answer) | ^ [<subject>] (seems | seem) [to be] <quality> <after>
    | ^ [<subject>] (is | works | sounds) [much] better <after>
    | ^ (that | this | [the | your] (answer | response)) was <quality>`,
} as const;
