import { z } from "zod";
import { HandraiseError } from "../base/errors.js";
import { parseWebAddress } from "../base/web-address.js";
import { duration, name, optional } from "../formats/files/fields.js";

type Value = string | number | boolean;
/** A claim matches if it is one of these, or is a list that holds one. */
export type ClaimValues = Value | readonly Value[];

export interface OidcOptions {
  /** The provider's issuer, as its discovery document gives it. */
  issuer: string;
  clientId: string;
  /** Leave it out for a public client. */
  clientSecret?: string;
  /** How the secret is sent. Default: `post`. */
  clientAuth?: "post" | "basic";
  /** The button says "Sign in with" this. */
  label?: string;
  /** Asked for besides `openid`. Default: `email` and `profile`. */
  scopes?: readonly string[];
  /** Where the provider puts what. Defaults: `sub`, `groups`, the same as `groups`, and none. */
  claims?: { id?: string; groups?: string; roles?: string; tenant?: string };
  /** Claims that must have one of these values. */
  require?: Record<string, ClaimValues>;
  /** Who may sign in, and as what. `"*"` is everyone. */
  roles: { admin?: ClaimValues; reviewer?: ClaimValues };
  /** Groups of the roster, each with the values that put someone in it. */
  groups?: Record<string, ClaimValues>;
  /** Tenants, each with its values. Default: the value is the tenant's name. */
  tenants?: Record<string, ClaimValues>;
  /** The values of the tenant claim that mean the default tenant. */
  defaultTenant?: ClaimValues;
  /** With false, only people on the roster can sign in. */
  createPeople?: boolean;
  /** Default: `12h`. */
  sessionLasts?: string;
}

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

/** Over plain HTTP, whoever is on the way could sign in as anyone. */
const issuer = z.string().refine((given) => {
  const url = parseWebAddress(given);
  return url !== undefined && (url.protocol === "https:" || LOOPBACK.includes(url.hostname));
}, "Write an https:// address. http:// is only for a provider on this machine.");

const value = z.union([name, z.number(), z.boolean()]);
const values = z.union([value, z.array(value).min(1)]);
const valuesByName = z.record(name, values);

export const oidcSettings = z
  .strictObject({
    issuer: issuer.describe("The provider's issuer, as its discovery document gives it."),
    clientId: name.describe("The id that the provider gave this application."),
    clientSecret: optional(name, "Its secret, as ${VARIABLE}. Leave it out for a public client."),
    clientAuth: optional(z.enum(["post", "basic"]), "How the secret is sent. Default: post."),
    label: optional(name, 'The button says "Sign in with" this. Default: single sign-on.'),
    scopes: optional(z.array(name), "Asked for besides openid. Default: email and profile."),
    claims: optional(
      z.strictObject({
        id: optional(name, "The claim that names an account for good. Default: sub."),
        groups: optional(name, "The claim that groups goes by. Default: groups."),
        roles: optional(name, "The claim that roles goes by. Default: the same as for groups."),
        tenant: optional(name, "The claim that names the tenant. Default: everyone is in the default tenant."),
      }),
      "Where the provider puts what. A name may be a path, such as realm_access.roles.",
    ),
    require: optional(valuesByName, "Claims that must have one of these values, such as hd: example.com."),
    roles: z
      .strictObject({
        admin: optional(values, "The values that make someone an admin."),
        reviewer: optional(values, 'The values that make someone a reviewer. "*" is everyone.'),
      })
      .refine(({ admin, reviewer }) => admin != null || reviewer != null, "Say who is an admin or a reviewer.")
      .describe("Who may sign in, and as what."),
    groups: optional(valuesByName, "Groups of the roster, each with the values that put someone in it."),
    tenants: optional(valuesByName, "Tenants, each with its values. Default: the value is the tenant's name."),
    defaultTenant: optional(values, "The values of the tenant claim that mean the default tenant."),
    createPeople: optional(z.boolean(), "With false, only people on the roster can sign in. Default: true."),
    sessionLasts: optional(duration, "How long a sign-in lasts. Default: 12h."),
  })
  .refine(
    ({ claims, tenants, defaultTenant }) => claims?.tenant != null || (tenants == null && defaultTenant == null),
    "tenants and defaultTenant need claims.tenant, the claim that they go by.",
  );

export function checkOidc(options: OidcOptions): void {
  const issue = oidcSettings.safeParse(options).error?.issues[0];
  if (issue) throw new HandraiseError("invalid_config", `${["oidc", ...issue.path].join(".")}: ${issue.message}`);
}
