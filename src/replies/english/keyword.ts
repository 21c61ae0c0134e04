import { grammar } from "../pattern.js";

/** Stands for the keyword among the words of a reply. */
export const MARK = "🔑";

/** Keywords that let the work go ahead, besides the well-known names of an approval. Written without separators. */
export const GOES_AHEAD: ReadonlySet<string> = new Set(
  `pay send submit deploy release merge pass passed done final finish finished finalize finalise launch golive looksgood
  signed complete completed ready execute`.split(/\s+/),
);

export const NEGATION = `not | no | never | nor | neither | nobody | none | unable | unwilling | refuse | refuses | refused | hardly
    | barely | far from | rather than | instead of | without | too (early | soon) to | non | не | нет`;

/** How a keyword is negated. */
export const keywordRule = grammar({
  negation: NEGATION,
  filler: `i | we | you | it | this | that | a | an | the | to | be | will | would | can | should | think | want | need
    | going | reason | way | have | yet | ever | really | just | say | put | on`,
  negated: `(<negation> [<filler>] [<filler>] [<filler>] [<filler>] | un | dis) ${MARK}
    | ${MARK} ((? | , | =) (no | nope | false | never | not yet | no way) $ | (is | was | would | will | does) not
      | nothing | pas | [das | es] nicht)`,
  /** Something else comes first, or the keyword holds only in part. */
  qualified: `(then | almost | nearly | partly | partially) [i | we | you] [can | will] ${MARK}
    | ${MARK} (after | once | only | half | but | except)`,
  /** These hold a negation, yet speak for what follows. */
  assent: `why not | not bad | 不 错 | 没 [有] 问 题
    | (no | without) [more | further | other | any] (problem | problems | issues | changes | objections | concerns)`,
});
