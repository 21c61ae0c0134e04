import { parse as parseCookies } from "hono/utils/cookie";
import { z } from "zod";
import { MINUTE_MS, parseDuration } from "../../../base/duration.js";
import { messageOf } from "../../../base/errors.js";
import { parseJsonObject } from "../../../base/parse-json.js";
import type { OidcOptions } from "../../../config/oidc.js";
import { checkTenant } from "../../../hub/tenant-cache.js";
import { baseUrlOf } from "../../http/context.js";
import { type ApiRoute, type OpenCall, openRoute } from "../../http/route.js";
import { cookie } from "../cookies.js";
import { SESSION_COOKIE, sessionOf } from "../gatekeeper.js";
import { accountOf } from "./account.js";
import { enrol } from "./person.js";
import { SignInRefusal } from "./problems.js";
import { Provider } from "./provider.js";

const CALLBACK = "/v1/sso/callback";
const SIGN_OUT = "/v1/sso/sign-out";
/** Followed by the `state`, so that two tabs can sign in at once. */
const ATTEMPT_COOKIE = "handraise_sso_";
const ID_TOKEN_COOKIE = "handraise_id_token";
const ATTEMPT_MS = 15 * MINUTE_MS;
/** Browsers drop a cookie of over 4,096 bytes. */
const LONGEST_ID_TOKEN = 3800;
const NO_ID_TOKEN = "none";

/** A page of the inbox, relative to its root. */
const page = z.string().max(1000);

/** A sign-in under way. The browser keeps it, so any process can finish it and a stranger makes us store nothing. */
const attempt = z.object({ nonce: z.string(), verifier: z.string(), to: page, isFresh: z.boolean() });

/** The pages that a browser passes through. They exist only where single sign-on is set up. */
export function singleSignOnRoutes(options: OidcOptions): ApiRoute[] {
  const provider = new Provider(options);
  const lastsMs = parseDuration(options.sessionLasts ?? "12h", "oidc.sessionLasts", "invalid_config");

  async function begin(call: OpenCall, to: string, isFresh: boolean): Promise<Response> {
    const { url, challenge } = await provider.begin(urlOf(call, CALLBACK), isFresh);
    const { state, ...secrets } = challenge;
    const kept = JSON.stringify({ ...secrets, to: pathWithin(call, to), isFresh });
    return redirect(url.href, [cookie(call, ATTEMPT_COOKIE + state, kept, ATTEMPT_MS, { path: CALLBACK })]);
  }

  async function finish(call: OpenCall): Promise<Response> {
    const callback = new URL(urlOf(call, CALLBACK) + new URL(call.request.url).search);
    const state = callback.searchParams.get("state") ?? "";
    const begun = attempt.safeParse(parseJsonObject(cookiesOf(call)[ATTEMPT_COOKIE + state] ?? "")).data;
    if (!begun) {
      const message = `The browser has no sign-in under way. It must begin and end at ${urlOf(call, "/")}.`;
      throw new SignInRefusal("expired", message);
    }
    const { idToken, claims, ageMs } = await provider.finish(callback, { ...begun, state });
    if (begun.isFresh && ageMs === undefined) throw new SignInRefusal("no-time", "The ID token has no auth_time.");
    const signedInAt = ageMs === undefined ? null : call.parts.foundation.clock.now() - ageMs;
    const account = accountOf(claims, options);
    const { hub, credentials } = call.tenancy.of(account.tenant && checkTenant(account.tenant));
    const id = await enrol(hub.people, account, options);
    const secret = await credentials.openProviderSession({ id, role: account.role }, signedInAt, lastsMs);
    const earlier = sessionOf(call.request);
    if (earlier) await credentials.endSession(earlier, id);
    const hint = idToken.length > LONGEST_ID_TOKEN ? NO_ID_TOKEN : idToken;
    return redirect(urlOf(call, `/${pathWithin(call, begun.to)}`), [
      cookie(call, SESSION_COOKIE, secret, lastsMs),
      // Strict, so that another site cannot sign anyone out of their provider.
      cookie(call, ID_TOKEN_COOKIE, hint, lastsMs, { path: SIGN_OUT, sameSite: "Strict" }),
      cookie(call, ATTEMPT_COOKIE + state, "", 0, { path: CALLBACK }),
    ]);
  }

  async function signOut(call: OpenCall): Promise<Response> {
    const home = urlOf(call, "/");
    const hint = cookiesOf(call)[ID_TOKEN_COOKIE];
    const url = hint ? await provider.signOutUrl(home, hint === NO_ID_TOKEN ? undefined : hint) : undefined;
    return redirect(url?.href ?? home, [cookie(call, ID_TOKEN_COOKIE, "", 0, { path: SIGN_OUT })]);
  }

  const common = { method: "get", status: 303 } as const;
  return [
    openRoute({
      ...common,
      name: "beginSingleSignOn",
      path: "/v1/sso/sign-in",
      summary: "Redirect a browser to the provider. With `fresh`, the person must prove who they are again",
      query: z.strictObject({ to: page.optional(), fresh: z.literal("true").optional() }),
      handle: (call) => explained(call, begin(call, call.query.to ?? "", call.query.fresh !== undefined)),
    }),
    openRoute({
      ...common,
      name: "finishSingleSignOn",
      path: CALLBACK,
      summary: "Take the provider's response, open a session, and redirect to the inbox",
      handle: (call) => explained(call, finish(call)),
    }),
    openRoute({
      ...common,
      name: "endProviderSession",
      path: SIGN_OUT,
      summary: "Redirect a browser that has ended its session to the provider's sign-out page",
      handle: (call) => explained(call, signOut(call)),
    }),
  ];
}

/** A person in a browser gets the sign-in page with a sentence on it, and the log gets the cause. */
function explained(call: OpenCall, response: Promise<Response>): Promise<Response> {
  return response.catch((error: unknown) => {
    const problem = error instanceof SignInRefusal ? error.problem : "failed";
    call.log.warn({ problem }, `Single sign-on failed. ${messageOf(error)}`);
    return redirect(urlOf(call, `/sign-in?problem=${problem}`), []);
  });
}

/** The page as a browser would write it, or the root for one that is outside the inbox. */
function pathWithin(call: OpenCall, to: string): string {
  const root = new URL(urlOf(call, "/")).href;
  const href = URL.canParse(to, root) ? new URL(to, root).href : root;
  const path = href.startsWith(root) ? href.slice(root.length) : "";
  return path.startsWith("v1/") || !page.safeParse(path).success ? "" : path;
}

function urlOf(call: OpenCall, path: string): string {
  return baseUrlOf(call, call.request) + path;
}

function cookiesOf({ request }: OpenCall): Record<string, string | undefined> {
  return parseCookies(request.headers.get("cookie") ?? "");
}

function redirect(location: string, cookies: readonly string[]): Response {
  const headers = new Headers({ location });
  for (const one of cookies) headers.append("set-cookie", one);
  return new Response(null, { status: 303, headers });
}
