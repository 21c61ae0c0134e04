import { randomBytes } from "node:crypto";
import { isoTime } from "../../base/clock.js";
import { DAY_MS, type Duration, parseDuration } from "../../base/duration.js";
import { HandraiseError } from "../../base/errors.js";
import { sha256 } from "../../base/hash.js";
import { checkName, refuseUnknownKeys } from "../../base/options.js";
import {
  type CredentialRow,
  deleteExpired,
  deleteWithSessions,
  findCredentials,
  findLive,
  insertCredential,
  listLive,
  tenantOfCredential,
  tryDeleteCredential,
} from "../../people/credential-table.js";
import type { Questions } from "../../questions/questions.js";
import type { Reader, Transaction } from "../../store/contract.js";
import type { Foundation } from "../../store/foundation.js";
import { type Identity, ROLES, type Role } from "./caller.js";

/** A token, a sign-in link that has not been used, or a browser's session. Its secret is shown once and never kept. */
export interface Credential {
  id: string;
  type: "token" | "link" | "session";
  /** The person or agent that it speaks for. */
  for: string;
  role: Role;
  /** Absent for the default tenant. */
  tenant?: string;
  label: string | null;
  createdAt: string;
  expiresAt: string | null;
}

export interface CredentialInput {
  for: string;
  role: Role;
  label?: string;
  /** Default: never for a token, and a day for a link. */
  expiresIn?: Duration;
  /** Who issued it, for the record. */
  by?: string;
}

type Issued = { credential: Credential; secret: string };

const CODE = "invalid_input";
const PREFIXES = { token: "hr_", link: "hrl_", session: "hrs_" };
const LINK_LASTS = "1d";
export const SESSION_MS = 30 * DAY_MS;
export const REVOKED = "credential.revoked";

/** One tenant's. */
export class Credentials {
  constructor(
    private readonly foundation: Foundation,
    private readonly people: Pick<Questions, "idOf">,
  ) {}

  async createToken(request: CredentialInput): Promise<Credential & { token: string }> {
    const { credential, secret } = await this.issue("token", request);
    return { ...credential, token: secret };
  }

  /** The code follows a `#`, so it reaches no log, and fetching the link does not use it up. */
  async createLink(request: CredentialInput, baseUrl: string): Promise<Credential & { url: string }> {
    if (request?.role === "agent") throw new HandraiseError(CODE, "An agent cannot sign in. Give it a token instead.");
    const { credential, secret } = await this.issue("link", { ...request, expiresIn: request.expiresIn ?? LINK_LASTS });
    return { ...credential, url: `${baseUrl.replace(/\/+$/, "")}/sign-in#${secret}` };
  }

  /** Uses a link up, and gives the secret of a new session. Of racing uses, one wins. */
  redeem(code: string): Promise<{ identity: Identity; secret: string } | undefined> {
    const { store, clock } = this.foundation;
    return store.transaction(async (tx) => {
      const link = await findLive(tx, "link", sha256(code), clock.now());
      if (!link || (await tryDeleteCredential(tx, link.id)) === 0) return undefined;
      const identity = { id: link.subject, role: link.role, tenant: store.tenant };
      return { identity, secret: this.insertSession(tx, identity, null) };
    });
  }

  /** A session that lasts only as long as the token that it was opened with. */
  openSession(identity: Identity, token: string): Promise<string> {
    return this.foundation.store.transaction(async (tx) => this.insertSession(tx, identity, sha256(token)));
  }

  /** The only kind of session that can count as a recent sign-in: whoever has an admin's token can make the others. */
  openProviderSession({ id, role }: Identity, signedInAt: number | null, lastsMs: number): Promise<string> {
    const row = { type: "session", subject: id, role, label: "single sign-on", parent_hash: null } as const;
    return this.foundation.store.transaction(
      async (tx) => this.insert(tx, { ...row, signed_in_at: signedInAt }, lastsMs, id).secret,
    );
  }

  /** Whose `Credentials` know this hash. A named tenant's look no further than their own. */
  async tenantOf(hash: string): Promise<string | undefined> {
    const { store } = this.foundation;
    return store.tenant ?? tenantOfCredential(store, hash);
  }

  async find(type: "token" | "session", hash: string): Promise<(Identity & { parent: string | null }) | undefined> {
    const { store, clock } = this.foundation;
    const row = await findLive(store, type, hash, clock.now());
    if (!row) return undefined;
    const signedInAt = row.signed_in_at === null ? undefined : new Date(row.signed_in_at);
    return { id: row.subject, role: row.role, tenant: store.tenant, parent: row.parent_hash, signedInAt };
  }

  /** Those that still work, oldest first. */
  async list(): Promise<Credential[]> {
    const { store, clock } = this.foundation;
    return (await listLive(store, clock.now())).map((row) => toCredential(row, store));
  }

  async revoke(id: string, by?: string): Promise<Credential> {
    const [revoked] = await this.remove("id", checkName(id, "The id", CODE), by);
    if (revoked) return revoked;
    // The id is not repeated, because it may be a secret pasted by mistake.
    throw new HandraiseError("not_found", "No token, link or session has that id. List them to see their ids.");
  }

  /** Under any of the person's names. */
  async revokeAllFor(name: string, by?: string): Promise<Credential[]> {
    const id = await this.people.idOf(checkName(name, "The name", CODE));
    const subjects = new Set([name]);
    for (const { for: subject, role } of await this.list()) {
      if (role !== "agent" && (await this.people.idOf(subject)) === id) subjects.add(subject);
    }
    return this.remove("subject", [...subjects], by);
  }

  async endSession(secret: string, by: string): Promise<void> {
    await this.remove("hash", sha256(secret), by);
  }

  private remove(column: "id" | "subject" | "hash", value: string | string[], by?: string): Promise<Credential[]> {
    const { store, audit } = this.foundation;
    return store.transaction(async (tx) => {
      const rows = await findCredentials(tx, { [column]: value });
      for (const row of rows) {
        deleteWithSessions(tx, row.id, row.hash);
        audit.append(tx, { type: REVOKED, actor: by, data: describe(row) });
      }
      return rows.map((row) => toCredential(row, tx));
    });
  }

  private async issue(type: "token" | "link", request: CredentialInput): Promise<Issued> {
    refuseUnknownKeys(request, ["for", "role", "label", "expiresIn", "by"], `A ${type}`, CODE);
    const { role, label, expiresIn, by } = request;
    if (!ROLES.includes(role)) throw new HandraiseError(CODE, `role must be one of ${ROLES.join(", ")}.`);
    const name = checkName(request.for, "for (whom it speaks for)", CODE);
    const row = {
      type,
      role,
      // By id, so that it does not pass to whoever has the address next.
      subject: role === "agent" ? name : await this.people.idOf(name),
      label: label === undefined ? null : checkName(label, "label", CODE),
      parent_hash: null,
    };
    const lasts = expiresIn === undefined ? null : parseDuration(expiresIn, "expiresIn");
    return this.foundation.store.transaction(async (tx) => this.insert(tx, row, lasts, by));
  }

  private insertSession(tx: Transaction, { id, role }: Identity, parent: string | null): string {
    return this.insert(tx, { type: "session", subject: id, role, label: null, parent_hash: parent }, SESSION_MS, id)
      .secret;
  }

  private insert(
    tx: Transaction,
    given: Pick<CredentialRow, "type" | "subject" | "role" | "label" | "parent_hash"> & Partial<CredentialRow>,
    lasts: number | null,
    by: string | undefined,
  ): Issued {
    const { clock, newId, audit } = this.foundation;
    const secret = PREFIXES[given.type] + randomBytes(32).toString("base64url");
    const now = clock.now();
    const expires_at = lasts === null ? null : now + lasts;
    // Secrets are 256 random bits, so a fast hash is enough.
    const row: CredentialRow = {
      signed_in_at: null,
      ...given,
      id: newId("t"),
      hash: sha256(secret),
      created_at: now,
      expires_at,
    };
    deleteExpired(tx, now);
    insertCredential(tx, row);
    audit.append(tx, { type: "credential.issued", actor: by, data: describe(row) });
    return { credential: toCredential(row, tx), secret };
  }
}

function describe({ id, type, subject, role }: CredentialRow): Record<string, string> {
  return { id, type, for: subject, role };
}

function toCredential(
  { id, type, subject, role, label, created_at, expires_at }: CredentialRow,
  { tenant }: Reader,
): Credential {
  const expiresAt = expires_at === null ? null : isoTime(expires_at);
  return { id, type, for: subject, role, ...(tenant && { tenant }), label, createdAt: isoTime(created_at), expiresAt };
}
