import { z } from "zod";
import { HandraiseError } from "../../base/errors.js";
import { checkTenant } from "../../hub/tenant-cache.js";
import type { Caller } from "../access/caller.js";
import { cookie } from "../access/cookies.js";
import { type Credentials, SESSION_MS } from "../access/credentials.js";
import { SESSION_COOKIE, sessionOf } from "../access/gatekeeper.js";
import { admitted, baseUrlOf } from "../http/context.js";
import { json } from "../http/dispatch.js";
import { ADMINS, type ApiRoute, type Call, EVERYONE, type OpenCall, openRoute, route } from "../http/route.js";
import { credential, listOf, me } from "../schemas/records.js";
import { duration, role } from "../schemas/requests.js";

const tenant = z.string().optional().describe("Default: the caller's. Only the server's admin token may name another.");

/** A tenant's first admin has to come from somewhere, but being an admin of one tenant gives no way into another. */
function credentialsFor({ caller, credentials, tenancy }: Call, tenant: string | undefined): Credentials {
  if (tenant === undefined || tenant === caller.tenant) return credentials;
  if (caller.hasAdminToken) return tenancy.of(checkTenant(tenant)).credentials;
  throw new HandraiseError("forbidden", "Only the server's admin token can issue a credential for another tenant.");
}

async function describeCaller(call: OpenCall, caller: Caller): Promise<z.infer<typeof me>> {
  const { hub, parts } = admitted(call, caller);
  const { content, reply, attachment } = parts.foundation.limits;
  const person = caller.role === "agent" ? null : await hub.people.find(caller.id);
  const { id, role, via, subject } = caller;
  return {
    id,
    role,
    via,
    ...(caller.tenant && { tenant: caller.tenant }),
    ...(subject !== id && { subject }),
    ...(caller.signedInAt && { signedInAt: caller.signedInAt.toISOString() }),
    name: person?.name ?? null,
    limits: { content, reply, attachment },
  };
}

function sessionCookie(call: OpenCall, secret: string): Record<string, string> {
  return { "set-cookie": cookie(call, SESSION_COOKIE, secret, secret === "" ? 0 : SESSION_MS) };
}

export const accessRoutes: ApiRoute[] = [
  route({
    name: "getCaller",
    method: "get",
    path: "/v1/me",
    summary: "Who the credential speaks for",
    roles: EVERYONE,
    returns: me,
    handle: (call) => describeCaller(call, call.caller),
  }),
  openRoute({
    name: "signIn",
    method: "post",
    path: "/v1/sessions",
    summary: "Trade a sign-in link's code, or a token, for a session cookie",
    body: z.strictObject({ code: z.string(), token: z.string() }).partial(),
    returns: me,
    status: 201,
    async handle(call) {
      if ((call.body.code === undefined) === (call.body.token === undefined)) {
        throw new HandraiseError("invalid_input", "Give either the code of a sign-in link, or a token.");
      }
      const [caller, secret] = await call.gatekeeper.signIn(call, call.body);
      return json(await describeCaller(call, caller), 201, sessionCookie(call, secret));
    },
  }),
  route({
    name: "signOut",
    method: "delete",
    path: "/v1/sessions/current",
    summary: "End this session",
    roles: EVERYONE,
    async handle(call) {
      if (call.caller.via === "session")
        await call.credentials.endSession(sessionOf(call.request) ?? "", call.caller.id);
      return new Response(null, { status: 204, headers: sessionCookie(call, "") });
    },
  }),
  route({
    name: "listTokens",
    method: "get",
    path: "/v1/tokens",
    summary: "List the tokens, sign-in links and sessions that still work",
    roles: ADMINS,
    returns: listOf(credential),
    handle: async ({ credentials }) => ({ items: await credentials.list() }),
  }),
  route({
    name: "createToken",
    method: "post",
    path: "/v1/tokens",
    summary: "Create a token, which is shown this once",
    roles: ADMINS,
    body: z.strictObject({
      for: z.string(),
      role,
      label: z.string().optional(),
      expiresIn: duration.optional(),
      tenant,
    }),
    returns: credential.extend({ token: z.string() }),
    status: 201,
    handle(call) {
      const { tenant, ...request } = call.body;
      return credentialsFor(call, tenant).createToken({ ...request, by: call.caller.id });
    },
  }),
  route({
    name: "revokeToken",
    method: "delete",
    path: "/v1/tokens/{id}",
    summary: "Revoke a token, a sign-in link or a session",
    roles: ADMINS,
    handle: ({ credentials, id, caller }) => credentials.revoke(id, caller.id),
  }),
  route({
    name: "createSignInLink",
    method: "post",
    path: "/v1/sign-in-links",
    summary: "Create a link that signs one browser in",
    roles: ADMINS,
    body: z.strictObject({
      for: z.string(),
      role: role.exclude(["agent"]).default("reviewer"),
      expiresIn: duration.optional(),
      tenant,
    }),
    returns: credential.extend({ url: z.string() }),
    status: 201,
    handle(call) {
      const { tenant, ...request } = call.body;
      return credentialsFor(call, tenant).createLink({ ...request, by: call.caller.id }, baseUrlOf(call, call.request));
    },
  }),
];
