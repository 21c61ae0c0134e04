import { type ReactNode, useEffect, useEffectEvent } from "react";
import { SIGN_IN_PROBLEMS } from "../../src/server/access/sso/problems.js";
import { post } from "../base/api.js";
import { cache, ME, useAction } from "../base/queries.js";
import type { Me } from "../base/records.js";
import { Link, navigate, usePlace } from "../base/router.js";
import { Button, Failure, Field, Notice } from "../ui/bits.js";
import { PROVIDER, signInWithProvider } from "./single-sign-on.js";

/** Shown in place of any page, so that a link to a question still leads there afterwards. */
export function SignIn({ isSignedIn }: { isSignedIn: boolean }): ReactNode {
  const { parts, params } = usePlace();
  const isOwnPage = parts[0] === "sign-in";
  const problem = Object.entries(SIGN_IN_PROBLEMS).find(([key]) => key === params.problem)?.[1];
  const signIn = useAction(
    (secret: { code: string } | { token: string }) => post<Me>("sessions", secret),
    (me) => {
      cache.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== ME[0] });
      cache.setQueryData(ME, me);
      if (isOwnPage) navigate("", { replace: true });
    },
  );
  const redeemLink = useEffectEvent(() => {
    const code = location.hash.slice(1);
    if (!isOwnPage || !code) return;
    // The code must not stay in the history.
    navigate("sign-in", { replace: true });
    signIn.mutate({ code });
  });
  useEffect(() => {
    const listener = (): void => redeemLink();
    listener();
    addEventListener("hashchange", listener);
    return () => removeEventListener("hashchange", listener);
  }, []);
  return (
    <main className="sign-in">
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          const given = String(new FormData(event.currentTarget).get("secret")).trim();
          const code = /\/sign-in#(.+)/.exec(given)?.[1];
          signIn.mutate(code ? { code } : { token: given });
        }}
      >
        <img src="icon.svg" alt="" width={44} height={44} />
        <h1>Sign in to Handraise</h1>
        {problem && <Notice tone="bad">{problem}</Notice>}
        {PROVIDER && (
          <Button look="primary" onClick={() => signInWithProvider()}>
            Sign in with {PROVIDER}
          </Button>
        )}
        <p className="muted">
          {PROVIDER ? "Or open a" : "Open the"} sign-in link that you were sent, or paste it or a token here.
        </p>
        <Field label="Token or sign-in link">
          {(ids) => <input {...ids} name="secret" type="password" autoComplete="current-password" required />}
        </Field>
        <Failure error={signIn.error} />
        <Button type="submit" look={PROVIDER ? undefined : "primary"} disabled={signIn.isPending}>
          {signIn.isPending ? "Signing in…" : "Sign in"}
        </Button>
        {isSignedIn && isOwnPage && <Link to="">You are signed in already. Go to the inbox</Link>}
        <small>No link? An admin can make one for you on the People page.</small>
      </form>
    </main>
  );
}
