// The inbox's bundle holds this file too. Its address names a problem by key, so no link can put words on the page.

/** What a person is told when single sign-on fails. The server's log has the particulars. */
export const SIGN_IN_PROBLEMS = {
  unreachable: "Your sign-in provider could not be reached. Try again in a moment.",
  expired: "That sign-in took too long, or was begun in another browser. Try again.",
  denied: "Your sign-in provider did not let you in.",
  failed: "The sign-in could not be confirmed. Try again. An admin can find the cause in the server's log.",
  "not-allowed": "Your account has no role here. Ask an admin for access.",
  "no-tenant": "Your account does not belong to exactly one organisation here. Ask an admin.",
  "no-groups": "Your sign-in provider left out your groups, because you have too many. Ask an admin.",
  unknown: "You are not on the roster. Ask an admin to add you.",
  unlinked: "Your address belongs to someone on the roster, and an admin has to confirm that it is you.",
  deactivated: "You are deactivated, and cannot sign in. An admin can bring you back.",
  "no-time": "Your sign-in provider did not say when you signed in, so this cannot count as a recent sign-in.",
} as const;

export type SignInProblem = keyof typeof SIGN_IN_PROBLEMS;

/** `message` is for the log. */
export class SignInRefusal extends Error {
  constructor(
    readonly problem: SignInProblem,
    message: string,
  ) {
    super(message);
  }
}
