import type { Question } from "../../questions/types.js";
import { type GrantChoice, grantChoices } from "../../rules/grants/offers.js";
import type { FormField } from "./form-fields.js";

export const GRANT = "grant";

/** The ready-made grants as one input of a dialog or page. Its first option, which is picked in advance, grants nothing. */
export function grantField(question: Question): (FormField & { offered: GrantChoice[] }) | undefined {
  const offered = grantChoices(question);
  if (offered.length === 0) return undefined;
  const options = [
    { label: "Only this one", value: null },
    ...offered.map(({ label, grant }) => ({ label, value: grant })),
  ];
  const label = "If you approve: and more like this";
  return { id: GRANT, label, hint: "", kind: "choice", required: false, options, initial: ["0"], offered };
}

/** The grant picked in that input. It goes only with an approval. */
export function pickedGrant(question: Question, outcome: string | undefined, picked?: string): GrantChoice | undefined {
  const approves = question.choices.some(({ name, means }) => name === outcome && means === "approve");
  return approves ? grantChoices(question)[Number(picked) - 1] : undefined;
}

export function describeGranted(choice: GrantChoice | undefined): string {
  return choice ? ` Your grant: ${choice.description}` : "";
}
