import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import Provider from "oidc-provider";
import { onTestFinished } from "vitest";
import type { HubOptions } from "../../src/index.js";
import type { OidcOptions } from "../../src/server/index.js";
import { callerAt, startServer } from "../server/support.js";

const KEY = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
const LOGIN_PAGE = '<form method="post"><input name="account" aria-label="Account"><button>Continue</button></form>';
const LIFETIMES = ["AccessToken", "Grant", "IdToken", "Interaction", "Session"];

export const CLIENT = { clientId: "handraise", clientSecret: "a-secret-for-tests" };
export type Accounts = Record<string, Record<string, unknown>>;

/** A real provider on loopback, with pages of its own since the library's load a font from elsewhere. */
export async function startProvider(accounts: Accounts) {
  const http = createServer().listen(0, "127.0.0.1");
  await once(http, "listening");
  onTestFinished(() => void http.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const logins: string[] = [];
  const register = (url: string) => {
    const provider = new Provider(issuer, {
      clients: [
        {
          client_id: CLIENT.clientId,
          client_secret: CLIENT.clientSecret,
          redirect_uris: [`${url}/v1/sso/callback`],
          post_logout_redirect_uris: [`${url}/`],
        },
      ],
      jwks: { keys: [KEY] },
      cookies: { keys: ["for-tests"] },
      ttl: Object.fromEntries(LIFETIMES.map((name) => [name, 600])),
      pkce: { required: () => true },
      claims: {
        email: ["email", "email_verified"],
        profile: ["name", "groups", "org", "hd", "realm_access", "_claim_names"],
      },
      findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
      renderError: (context, out) => void Object.assign(context, { body: JSON.stringify(out) }),
      features: {
        devInteractions: { enabled: false },
        rpInitiatedLogout: {
          logoutSource(context, form) {
            context.body = `${form}<button form="op.logoutForm" name="logout" value="yes">Yes, sign out</button>`;
          },
        },
      },
    });
    const respond = provider.callback();
    http.on("request", async (request, response) => {
      if (!request.url?.startsWith("/interaction/")) return respond(request, response);
      if (request.method === "GET") return response.setHeader("content-type", "text/html").end(LOGIN_PAGE);
      const accountId = new URLSearchParams(await text(request)).get("account") ?? "";
      if (!accounts[accountId]) return provider.interactionFinished(request, response, { error: "access_denied" });
      logins.push(accountId);
      const grant = new provider.Grant({ accountId, clientId: CLIENT.clientId });
      grant.addOIDCScope("openid email profile");
      const result = { login: { accountId }, consent: { grantId: await grant.save() } };
      await provider.interactionFinished(request, response, result);
    });
  };
  return { issuer, logins, register };
}

export async function startWithProvider(accounts: Accounts, oidc: Partial<OidcOptions> = {}, hub: HubOptions = {}) {
  const { issuer, logins, register } = await startProvider(accounts);
  const roles = { admin: "admins", reviewer: ["staff"] };
  const started = await startServer(hub, { oidc: { issuer, ...CLIENT, roles, ...oidc } });
  register(started.url);
  return { ...started, issuer, logins, signIn: (account: string, query = "") => signIn(started.url, account, query) };
}

/** Follows the redirects as a new browser would, and fills in the provider's form. */
export async function signIn(url: string, account: string, query = "") {
  const jar = new Map<string, string>();
  const cookie = () => [...jar].map((pair) => pair.join("=")).join("; ");
  let at = `${url}/v1/sso/sign-in${query}`;
  let callback = "";
  while (!at.startsWith(url) || at.includes("/v1/sso/")) {
    if (at.startsWith(`${url}/v1/sso/callback`)) callback = at;
    if (new URL(at).hostname !== "127.0.0.1") throw new Error(`It led to ${at}`);
    const form = at.includes("/interaction/") && { method: "POST", body: new URLSearchParams({ account }) };
    const response = await fetch(at, { ...form, redirect: "manual", headers: { cookie: cookie() } });
    for (const line of response.headers.getSetCookie()) jar.set(...(line.split(/[=;]/, 2) as [string, string]));
    const next = response.headers.get("location");
    if (!next) throw new Error(`${at} answered ${response.status}: ${await response.text()}`);
    at = new URL(next, at).href;
  }
  const browser = callerAt(url, { cookie: cookie() });
  const problem = new URL(at).searchParams.get("problem");
  return { ...browser, at, callback, problem, me: (await browser.get("/v1/me")).body };
}
