/** Rules of the approval grammar for what people add to a yes: the action again, or words too weak to approve alone. */
export const RESTATEMENT_RULES = {
  /** Says again what the question proposed, in its words or near ones. */
  deed: `(<verb> | <kin>) [<it> | (this | that) one | the same | <thing> [(for | at | in | on) <thing>]]
    | <kin> (<it> | <thing>) (to | in | on) (my | the) calendar | <booking> (book | reserve | get) (me | us) [one]
    | (book | reserve | buy | rent | schedule | order) (me | us) <thing>
    | <booking> ((secure | grab) [me | us] <thing> | lock (it | that) in) | take care of (it | that | this) | (start | begin
    | continue [with]) ([to] <doing> | to <kin>) [<it> | <thing>]
    | set (it | that | this) up | (organise | organize | arrange) <thing> | <confirmed> [<it> | (the | this | that | my) <confirmedThing>]
    | (make | complete | finalize | finalise | <go> with) (the | this | that | my) <confirmedAct>
    | arrange (it | that | this) | <booking> (book | reserve | buy | get | purchase) some ($ | now | right now) 
    | <light> ([me | us] <thing> [(for | of) <thing>] | it | that | them | so) | <go> [with (<thing> | <doing> [<it> | <thing>])] | go with (<thing> | (this | that) one)
    | (have | get) (<thing> | <it>) [booked | reserved | bought | made | done | scheduled | played | started]`,
  thing: `[a | an | the | this | that | my | our | these | those | some] [<named> | <mentioned>] <named> [process] | <single>
    | (the | this | that) <implied> | [a | the] <implied> <named>`,
  /** A recipient or a source has to be repeated with its own preposition, as `tail` has it. */
  circumstance: `[for (me | us)] [here | [in] there] [<tail> | for (rent | rental) | (for | on | at) that (day | date
    | time) | (for | on | at | to) (this | that | the) (event | game | concert) | for it
      | (for | at | on | with | in) ((this | that | the) [<mentioned>] <mentioned> | (this | that) (one | <named>))
      | <booking> (under | in) my name] [for (me | us)] [<atOnce> | then] [please]`,
  wish: `<we> [really | definitely | certainly | do] (want | would [really] (like | love) | like | wish | need)
    | <we> (require | actually (want | would like) | actually (would love | need) | (would | do) (very much | definitely | certainly) (like | want | love) | will (need | want | like | love) | would be (happy | glad | delighted | pleased)
    | would want) | (<weAre> | <we> would be) [very] (ready | interested)
    | <we> (sure | really | certainly | definitely) would (like | love)`,
  restatement: `(^ | and | so | please | <verdict>) (<urge> [do] | help me [to]) (<deed> | <go> (and | to) <deed>) <circumstance>
    | <booking> (^ | and) <urge> (confirm | finalize | finalise) (it | that | this | <thing>) <promptly>
    | [please] help me (in | with) <doing> <thing>
    | (^ | please) (can | could | would | will) you [please] ([help me [to]] <deed> | help me with <it>)
      <circumstance> [?]
    | <wish> ([[for] you] to [go ahead and] <deed> | (<thing> | <it>) [<booking> [to be] (booked | reserved | made | scheduled | done)] | in (<it> | <thing>
    | <doing> <thing>)) <circumstance>`,
  /** What the question proposed, in a near word, as an order with no yes before it. */
  order: `<proposed> (<thing> [(for | at | in) <thing>] | it) | (make | place | process | complete | set up) <transaction>
    | (have | get) <thing> (booked | reserved)`,
  transaction: "(a | an | the | this | that | my | our) <proposedNoun>",
  /** Too unsure to approve alone. */
  likely: `^ [<subject> | that is] [also] ((should | ought to) [also | still] (be <quality> | work [out] [<manner>]
      | do [it | the trick | <manner>]) | (seems | seem) [to be] (<quality> | like a <praise> (plan | idea | choice))) <after>`,
  /** Too weak to stand beside anything less than a yes. */
  echo: `^ (<wish> | would [really] (like | love)) [to] ($ | please) | ^ no problem $
    | (this | that) (one | time | date | day | place | <mentioned> | <named>) (<suits> | (will | would) (be <good> | do | work))
    | ^ <subject> would (work [out] | suit (me | us)) [<manner>] <after>
    | ^ [please | let us] (give (it | that | this) a (try | go | shot | whirl) | try (it | that | this) [one]) <promptly> $
    | ^ (you should | it will [be] | <we> shall | <we> [will] (like | love | enjoy) (it | that | this) [one]) $
    | (that | this | it) [would | will] (sounds | is | be) [like] [a] [<praise>] (fun | winner | choice | option | selection) $
    | (that | this | it) is [exactly | just] (what | where | when | how) <we> (want | would like | need | wanted) [you] to
      (<deed> | go | do | leave) [for me] $
    | ^ <we> (want | would like | would love) to (go | attend) [there] $ | ^ (that | this) [very] one [please] $
    | ^ <atOnce> [please] $ | ^ (just like that | as <we> (said | asked | requested) | all is well | that is the idea) $
    | (that | this | it) (will suffice | is [exactly | just] how <we> (want | wanted | like) it | is (needed | required)) $
    | ^ i am (sure | certain) (about | of) (it | that | this) $ | ^ <we> would (love | like | appreciate) it if you (did | would) $
    | ^ <thing> [please] $ | ^ (that | it) is the [<accurate>] (<named> | <mentioned>) $ | ^ (can | could | would) you [please] <go> [please]
    | (^ | and) <urge> (confirm | try) (it | that | this | the same | <thing>) [for (me | us)] [please]
    | <urge> <deed> <circumstance>
    | <likely>
    | ^ (that | this | it) would (suit | be it | be [<very>] (helpful | fun | kind [of you])) $ | ^ (that | this) is (all
    | everything) [<we> (need | needed | want) [from you]] $
    | ^ [now] (it | this | that) is <quality> | ^ <accurate> now $ | ^ (let us | roger [that] | finally | i am ready
    | please <we> would | confirming [it]) $
    | ^ <we> (would like | would love | want) too $ | <we> can not wait to <deed> | <we> [will | am going to] go with (it | this
    | that) [one]
    | (that | this | it) is (what | the <named>) <we> (want | would like | need) [to <deed>] | (that
    | this) is a <good> choice
    | ^ <we> will need <thing> <circumstance> | ^ now is <good> | ^ please and (thanks | thank you)
    | ^ [that | it | this] [is | would be | will be] <quality> <after> | ^ (that | it) is [all | very] well $
    | ^ (that | this | it) is (the | my | a) [<accurate> | <praise>] (<named> | one | time | date | day | place | choice | <request>)
      [<wanted>] $ | ^ you [have] (got | have) the <accurate> (<work> | <mentioned> | idea | one | schedule) $
    | ^ [finally] [,] you [finally] (understand | understood | get it | got it | did it) [now] $ | ^ there (you | we) go $
    | <we> (confirm | accept) <thing> $ | ^ (<we> are | i am) all set $ | ^ (at last | good enough ) $
    | ^ then <verdict> | ^ (exactly | now) [please] $
    | <weAre> [<very>] (excited | looking forward to it) $ | <we> would appreciate (it | that) | ^ <we> will (reserve
    | book | rent | take) (<it> | <thing>) <promptly>
    | ^ [and] we are all set $ | ^ (that | this) does it [for me] $ | ^ (book | reserve) (me | some) $
    | ^ you are (a genius | the best) $
    | ^ (i am | it is | <we> (would | do) please | <we> will (like | love) (it | that)) $ | ^ (that | this
    | it) (should | would) be better $
    | ^ you (have been | are) [<very>] (helpful | <praise>) $ | ^ (those | these) are [all] the details $
    | <wish> to (get | buy | book | reserve) (some | one) [now] $
    | ^ (please confirm | <we> (want | would like | wish) to confirm [<it> | <thing>] | <we> can not wait | i am [100 % | <very>] (sure | certain
      | positive)) $
    | <we> will (take | rent | buy | book) (<it> | <thing>) | ^ (is | will be) <quality> <after>
    | ^ <accurate> (one | answer)
    | ^ [<subject>] (is | works | sounds) [much] better <after>
    | ^ (that | this | [the | your] (answer | response)) was <quality>`,
} as const;
