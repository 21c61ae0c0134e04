/** Stands for a reference to another record, such as "PO 4471". */
const REFERENCE_MARK = "🔖";
const REFERENCE = /\b(?:PO|ticket|case|ref|reference)\.? ?(?:no\. ?)?[#:]? ?(?:[A-Z]{1,6}-)?\d[\d-]{0,20}\b/gi;

/** Replaces references with a mark that the grammar knows. Any other number could be an amount. */
export function markReferences(text: string): string {
  return text.replace(REFERENCE, ` ${REFERENCE_MARK} `);
}

/**
 * Rules of the approval grammar for what people note beside a choice that they have made: a reason, a check, a reference.
 * No rule takes just any word, so a limit or a condition cannot pass as a note, in whatever language.
 */
export const NOTE_RULES = {
  party: `[the | our | my] (customer | client | supplier | vendor | bank | carrier | warehouse | manager | team
    | finance | legal | accounts)`,
  paper: `[the | our | your] (invoice | order | receipt | contract | quote | statement | ledger | records | policy
    | purchase order | po | ticket | logs | budget)`,
  month: `january | february | march | april | may | june | july | august | september | october | november | december`,
  note: `^ [as] [a] (goodwill [gesture | refund | credit] | gesture of goodwill) [[,] only] $
    | ^ (refund | payment | price | <sums> | <paper>) [is | are] (ok | fine | correct | verified | checked) $
    | ^ <party> (called | phoned | confirmed | agreed | approved | has (called | confirmed | agreed | approved)) $
    | ^ [[the] customer is] [a] (vip | (vip | loyal | good | regular | valued | long standing) (customer | client)) $
    | ^ [<we> [have]] (checked | verified | confirmed | matched | reconciled | cleared | agreed) [<it>] ((against
      | with) (<paper> | <party>) | by (phone | email)) $
    | ^ [<we>] (spoke (to | with) | talked to | called) <party> $ | ^ [<it>] matches <paper> $
    | ^ [<it> is] (within | under | in line with) [the | our] (budget | policy | limit | limits) $
    | ^ from the [<month> | marketing | team | travel] budget $
    | ^ (as (discussed | agreed | usual) | [as] per ([our] (call | conversation | chat) | <paper>)) $
    | ^ ((goods | items | parcel | return) received | [item | parcel] (arrived damaged | never arrived | lost in transit)) $
    | ^ [see | per] ${REFERENCE_MARK}
    | ^ (after (review | reviewing <it> | reading <it> [twice | again]) | <we> read <it> twice) $
    | ^ [<very>] <praise> (article | post | essay | story | report) $
    | ^ the (intro | title | ending | tone | wording | structure) is [<very>] <praise> $`,
  /** A negation that only leads up to the approval. */
  conceded: `^ ([<it> is] not (perfect | ideal) [,] but | nothing is wrong [,] so | no (problems | issues | doubt) [so far])
    [<we>] (approve | approved | accept | accepted | ok | fine | good enough | <label>) [<it>] $
    | ^ [<we>] (approve | accept) [<it>] after (review | reading <it> [twice | again]) $`,
  /** What people write when they pass a question on, and have no view of it. */
  passingOn: `^ [<it> is] not (my (area | department | call | team) | mine | for me) $
    | ^ [i am] (on (leave | holiday | vacation) | away | out | off | out of [the] office | busy) [today | this week] $
    | ^ (over to you | [<it> is | this one is] yours | your (area | call) | fyi) $
    | ^ [please | (can | could) you [please]] (take (<it> | this one | over | a look) | have a look | (review | handle)
      [<it>]) [please] [?] $`,
} as const;
