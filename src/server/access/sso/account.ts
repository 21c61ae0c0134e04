import { isMapping } from "../../../base/options.js";
import type { ClaimValues, OidcOptions } from "../../../config/oidc.js";
import { SignInRefusal } from "./problems.js";
import type { Claims } from "./provider.js";

/** What the provider's claims come to under the settings. */
export interface Account {
  /** `ISSUER#ID`, which is the person's `oidc` contact. */
  address: string;
  name: string | undefined;
  email: string | undefined;
  isEmailVerified: boolean;
  role: "admin" | "reviewer";
  tenant: string | undefined;
  /** Those of the groups in the settings that they are in. */
  groups: string[];
}

/** Throws a `SignInRefusal` for an account that may not sign in. */
export function accountOf(sources: readonly Claims[], options: OidcOptions): Account {
  const idClaim = options.claims?.id ?? "sub";
  const groupsClaim = options.claims?.groups ?? "groups";
  const rolesClaim = options.claims?.roles ?? groupsClaim;
  const read = (claim: string): string[] => valuesOf(sources, claim);
  const [id, ...otherIds] = read(idClaim);
  if (id === undefined || otherIds.length > 0)
    throw new SignInRefusal("failed", `The claim "${idClaim}" is not one value.`);
  const address = `${read("iss")[0]}#${id}`;

  for (const [claim, wanted] of Object.entries(options.require ?? {})) {
    if (!matches(read(claim), wanted))
      throw new SignInRefusal("not-allowed", `The claim "${claim}" of ${address} is not what oidc.require asks.`);
  }
  // Entra leaves a long list out, and says so in `_claim_names`. That is not the same as having no groups.
  for (const claim of options.groups ? [rolesClaim, groupsClaim] : [rolesClaim]) {
    if (read(`_claim_names.${claim}`).length > 0 && read(claim).length === 0)
      throw new SignInRefusal("no-groups", `The provider left out the claim "${claim}" of ${address}.`);
  }
  const held = read(rolesClaim);
  const role = (["admin", "reviewer"] as const).find(
    (name) => matches(["*"], options.roles[name]) || matches(held, options.roles[name]),
  );
  if (!role) {
    const message = `The claim "${rolesClaim}" of ${address} is ${JSON.stringify(held.slice(0, 20))}, and oidc.roles has none of that.`;
    throw new SignInRefusal("not-allowed", message);
  }

  const [email] = read("email");
  return {
    address,
    name: read("name")[0],
    email,
    // The flag vouches only for the address beside it. Cognito sends it as text.
    isEmailVerified: sources.some((claims) => claims.email === email && String(claims.email_verified) === "true"),
    role,
    tenant: tenantOf(sources, options, address),
    groups: namesMatching(read(groupsClaim), options.groups),
  };
}

/** A claim that is missing or unclear never means the default tenant, whose admins run the server. */
function tenantOf(sources: readonly Claims[], options: OidcOptions, address: string): string | undefined {
  const { claims, tenants, defaultTenant } = options;
  if (!claims?.tenant) return undefined;
  const values = valuesOf(sources, claims.tenant);
  const named = values.filter((value) => !matches([value], defaultTenant));
  const found: Array<string | undefined> = tenants ? namesMatching(named, tenants) : [...new Set(named)];
  if (named.length < values.length) found.push(undefined);
  if (found.length === 1) return found[0];
  throw new SignInRefusal("no-tenant", `The claim "${claims.tenant}" of ${address} names ${found.length} tenants.`);
}

/** A name is tried whole before it is taken as a path, since some providers name their claims by web addresses. */
function valuesOf(sources: readonly Claims[], claim: string): string[] {
  const step = (value: unknown, key: string): unknown =>
    isMapping(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  const found = sources
    .map((claims) => step(claims, claim) ?? claim.split(".").reduce(step, claims))
    .find((value) => value != null);
  return [found]
    .flat()
    .filter((value) => ["string", "number", "boolean"].includes(typeof value) && value !== "")
    .map(String);
}

function matches(held: readonly string[], wanted: ClaimValues | undefined): boolean {
  return [wanted ?? []].flat().some((value) => held.includes(String(value)));
}

function namesMatching(held: readonly string[], named: Record<string, ClaimValues> | undefined): string[] {
  return Object.entries(named ?? {}).flatMap(([name, wanted]) => (matches(held, wanted) ? [name] : []));
}
