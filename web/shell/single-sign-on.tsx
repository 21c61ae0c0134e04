import { type ReactNode, useEffect, useReducer } from "react";
import { formatDuration } from "../../src/base/duration.js";
import { withParams } from "../base/api.js";
import { BASE_PATH } from "../base/router.js";
import { useMe } from "../base/session.js";
import { Button, Notice } from "../ui/bits.js";

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const label = document.querySelector<HTMLMetaElement>("meta[name=single-sign-on]")?.content;

/** What the server calls its provider, if it has one. */
export const PROVIDER = label && decodeURIComponent(label);

/** Where a browser goes once its session has ended. */
export const AFTER_SIGN_OUT = PROVIDER ? `${BASE_PATH}v1/sso/sign-out` : BASE_PATH;

/** Leaves for the provider, which leads back to this page. */
export function signInWithProvider({ fresh }: { fresh?: true } = {}): void {
  const here = location.pathname.slice(BASE_PATH.length);
  const to = here === "sign-in" ? undefined : here + location.search;
  location.assign(withParams(`${BASE_PATH}v1/sso/sign-in`, { to, fresh }));
}

/** For a question that needs a recent sign-in. The server decides, and this only says so beforehand. */
export function RecentSignIn({ within, wasRefused }: { within: number; wasRefused: boolean }): ReactNode {
  const { signedInAt } = useMe();
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const left = signedInAt === undefined ? 0 : Date.parse(signedInAt) + within - Date.now();
  useEffect(() => {
    const timer = left > 0 ? setTimeout(redraw, Math.min(left, LONGEST_TIMER_MS)) : undefined;
    return () => clearTimeout(timer);
  }, [left]);
  if (left > 0 && !wasRefused) return null;
  const again = <Button onClick={() => signInWithProvider({ fresh: true })}>Sign in again</Button>;
  return (
    <Notice tone="warn" action={PROVIDER && again}>
      To answer this, you must have signed in within the last {formatDuration(within)}
      {PROVIDER ? `, with ${PROVIDER}.` : ". A token or a sign-in link does not count."}
    </Notice>
  );
}
