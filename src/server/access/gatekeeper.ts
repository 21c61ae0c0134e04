import { parse as parseCookies } from "hono/utils/cookie";
import { HandraiseError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { checkName } from "../../base/options.js";
import { storeWideName } from "../../base/store-wide-name.js";
import type { Tenancy } from "../tenancy.js";
import { type Caller, type Identity, ROLES, type Role } from "./caller.js";
import type { Credentials } from "./credentials.js";
import { RateLimit } from "./rate-limit.js";

export const SESSION_COOKIE = "handraise_session";
/** Whom a page believes to be signed in. All windows of a browser share one cookie, which any of them can replace. */
const EXPECTED_CALLER = "handraise-expected-caller";
const FAILURES_PER_MINUTE = 300;
/** A named tenant's admins can make any number of tokens, so together they get only this many callers' rates. */
const CALLERS_PER_TENANT = 5;

export type Authenticate = (request: Request) => Identity | null | undefined | Promise<Identity | null | undefined>;

export interface GatekeeperOptions {
  adminToken: string | undefined;
  authenticate: Authenticate | undefined;
  rateLimit: number | false;
  origins: readonly string[];
}

/** A request and the network address that it came from, which a `Request` does not hold. */
export interface IncomingRequest {
  request: Request;
  address: string;
  /** Whether `?token=` counts, as it does for clients that cannot set a header. */
  tokenInQuery?: boolean;
}

/** Decides who is calling, and whether they may. */
export class Gatekeeper {
  private readonly adminHash: string | undefined;
  private readonly failures: RateLimit;
  private readonly requests: RateLimit | undefined;
  private readonly requestsOfTenants: RateLimit | undefined;

  constructor(
    private readonly tenancy: Tenancy,
    private readonly options: GatekeeperOptions,
  ) {
    const now = (): number => tenancy.home.parts.foundation.clock.now();
    this.adminHash = options.adminToken ? sha256(options.adminToken) : undefined;
    this.failures = new RateLimit(FAILURES_PER_MINUTE, "wrong credentials", now);
    if (options.rateLimit === false) return;
    this.requests = new RateLimit(options.rateLimit, "requests", now);
    this.requestsOfTenants = new RateLimit(CALLERS_PER_TENANT * options.rateLimit, "requests from one tenant", now);
  }

  async admit(incoming: IncomingRequest, roles: readonly Role[]): Promise<Caller> {
    const caller = await this.identify(incoming);
    if (!caller) {
      const hasTried = tokenOf(incoming) !== undefined || sessionOf(incoming.request) !== undefined;
      if (hasTried)
        throw this.refusal(incoming, "That token or session is unknown, expired or revoked. Get a new one.");
      throw new HandraiseError("unauthenticated", "Sign in, or send a token as `Authorization: Bearer TOKEN`.");
    }
    this.count(caller);
    checkExpected(incoming.request, caller);
    if (roles.includes(caller.role)) return caller;
    const message = `This needs the role ${roles.join(" or ")}, and ${caller.id} has the role ${caller.role}.`;
    throw new HandraiseError("forbidden", message);
  }

  /** Counts one request against the caller's rate. */
  count({ id, role, tenant }: Caller): void {
    if (role !== "admin") this.requests?.take(storeWideName(tenant, `${role} ${id}`));
    if (tenant !== undefined) this.requestsOfTenants?.take(tenant);
  }

  /** For a connection that stays open, whose credential may since have been revoked. */
  async stillAdmits(incoming: IncomingRequest, { id, role, tenant }: Caller): Promise<boolean> {
    const now = await this.identify({ ...incoming, address: "" });
    return now?.id === id && now.role === role && now.tenant === tenant;
  }

  /** Trades a link's code, or a token, for the secret of a session. */
  async signIn(
    incoming: IncomingRequest,
    { code, token }: { code?: string; token?: string },
  ): Promise<[Caller, string]> {
    if (code !== undefined) {
      const session = await (await this.credentialsWith(sha256(code.trim()))).redeem(code.trim());
      const caller = await this.resolve(session?.identity, "session");
      if (session && caller) return [caller, session.secret];
      if (session)
        throw new HandraiseError(
          "unauthenticated",
          `${session.identity.id} is deactivated, and cannot sign in. An admin can bring them back.`,
        );
      throw this.refusal(
        incoming,
        "That sign-in link was already used, has expired or was revoked. Ask an admin for a new one.",
      );
    }
    const secret = token?.trim() ?? "";
    const caller = await this.ofToken(sha256(secret), incoming.address);
    if (!caller) throw this.refusal(incoming, "That token is unknown, expired or revoked.");
    if (caller.role === "agent") throw new HandraiseError("forbidden", "An agent's token cannot sign in.");
    const session = await this.tenancy
      .of(caller.tenant)
      .credentials.openSession({ id: caller.subject, role: caller.role }, secret);
    return [{ ...caller, via: "session" }, session];
  }

  /** A browser names the page that a write or a WebSocket comes from. Other programs name none. */
  checkOrigin({ headers, url }: Request): void {
    const origin = headers.get("origin");
    const site = headers.get("sec-fetch-site");
    const host = headers.get("host") ?? new URL(url).host;
    const isOwn =
      origin === null
        ? site === null || site === "same-origin" || site === "none"
        : site === "same-origin" ||
          this.options.origins.includes(origin) ||
          (site === null && URL.canParse(origin) && new URL(origin).host === host);
    if (isOwn) return;
    const message = "This came from a page of another origin. To allow that page, add it to `origins` (--origin).";
    throw new HandraiseError("forbidden", message);
  }

  private async identify(incoming: IncomingRequest): Promise<Caller | undefined> {
    const token = tokenOf(incoming);
    const session = sessionOf(incoming.request);
    // A wrong token never falls back on a cookie, which may be someone else's.
    if (token !== undefined) {
      const caller = await this.ofToken(sha256(token), incoming.address);
      if (caller) return caller;
    } else if (session !== undefined) {
      const found = await this.find("session", sha256(session));
      const hasParent = found && (found.parent === null || (await this.ofToken(found.parent, "")));
      const caller = hasParent && (await this.resolve(found, "session"));
      if (caller) return caller;
    }
    return this.resolve(checkIdentity(await this.options.authenticate?.(incoming.request)), "custom");
  }

  private async ofToken(hash: string, address: string): Promise<Caller | undefined> {
    // Only the admin token, which a person chose, can be guessed. So it alone is shut to an address that is guessing.
    if (hash !== this.adminHash || (address && this.failures.isSpent(address))) {
      return this.resolve(await this.find("token", hash), "token");
    }
    const admin = { id: "admin", subject: "admin", role: "admin", via: "token", hasAdminToken: true } as const;
    return { ...admin, ...(await this.rosterOf(undefined)) };
  }

  /** The server's own tenant is tried first, so that one with no others makes no further query. */
  private async find(type: "token" | "session", hash: string): ReturnType<Credentials["find"]> {
    const { credentials } = this.tenancy.home;
    return (await credentials.find(type, hash)) ?? (await this.credentialsWith(hash)).find(type, hash);
  }

  private async credentialsWith(hash: string): Promise<Credentials> {
    return this.tenancy.of(await this.tenancy.home.credentials.tenantOf(hash)).credentials;
  }

  /** The person whom a credential's name stands for, unless they are deactivated. An agent is nobody on the roster. */
  private async resolve(identity: Identity | undefined, via: Caller["via"]): Promise<Caller | undefined> {
    if (!identity) return undefined;
    const { id: subject, role, signedInAt } = identity;
    const { tenant, identities } = await this.rosterOf(identity.tenant);
    if (role !== "agent" && identities.mayBeDeactivated(subject)) return undefined;
    const id = role === "agent" ? subject : identities.resolve(subject);
    return { id, subject, role, tenant, via, identities, signedInAt };
  }

  private async rosterOf(tenant: string | undefined): Promise<Pick<Caller, "tenant" | "identities">> {
    const { directory, foundation } = this.tenancy.of(tenant).parts;
    return { tenant: foundation.store.tenant, identities: await directory.identities(foundation.store) };
  }

  private refusal({ address }: IncomingRequest, message: string): HandraiseError {
    this.failures.take(address);
    return new HandraiseError("unauthenticated", message);
  }
}

function checkExpected({ headers }: Request, { id, tenant }: Caller): void {
  const expected = headers.get(EXPECTED_CALLER);
  if (expected === null || expected === encodeURIComponent(storeWideName(tenant, id))) return;
  const message = `Nothing was done: ${id} is now signed in to this browser, and this window was opened by someone else.`;
  throw new HandraiseError("forbidden", message);
}

function tokenOf({ request, tokenInQuery }: IncomingRequest): string | undefined {
  const bearer = /^bearer +(.+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  return bearer ?? ((tokenInQuery && new URL(request.url).searchParams.get("token")) || undefined);
}

export function sessionOf({ headers }: Request): string | undefined {
  return parseCookies(headers.get("cookie") ?? "", SESSION_COOKIE)[SESSION_COOKIE] || undefined;
}

function checkIdentity(identity: Identity | null | undefined): Identity | undefined {
  if (!identity) return undefined;
  if (!ROLES.includes(identity.role)) {
    throw new HandraiseError("invalid_config", `authenticate must give { id, role }, with one of ${ROLES.join(", ")}.`);
  }
  const id = checkName(identity.id, "The id that authenticate gave", "invalid_config");
  const { role, signedInAt } = identity;
  if (signedInAt !== undefined && !(signedInAt instanceof Date && Number.isFinite(signedInAt.getTime())))
    throw new HandraiseError("invalid_config", "The signedInAt that authenticate gave must be a Date.");
  if (identity.tenant === undefined) return { id, role, signedInAt };
  // A null or an empty name is a lookup that failed, and must not make someone a member of the default tenant.
  return {
    id,
    role,
    signedInAt,
    tenant: checkName(identity.tenant, "The tenant that authenticate gave", "invalid_config"),
  };
}
