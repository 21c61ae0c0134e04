import type { Identities } from "../../questions/directory.js";

export const ROLES = ["admin", "reviewer", "agent"] as const;
export type Role = (typeof ROLES)[number];

/** Who is calling. `id` is recorded as who asked or answered, and for a person is their id or a contact address. */
export interface Identity {
  id: string;
  role: Role;
  /** Whose people, questions and runs they reach. Absent for the default tenant. */
  tenant?: string;
  /** When the person last proved who they are, for questions with `signedInWithin`. Without it they cannot answer those. */
  signedInAt?: Date;
}

/** Here `id` is resolved: a person's id on the roster, if the credential's name stands for one. */
export interface Caller extends Identity {
  /** The name on the credential. The keys, runs and sessions that a caller makes belong to this name. */
  subject: string;
  /** The roster as it was when the caller came in. */
  identities: Identities;
  /** `custom`: recognised by the `authenticate` function of the server that this one is mounted in. */
  via: "token" | "session" | "custom";
  /** They came with the server's own admin token, which alone may issue credentials for another tenant. */
  hasAdminToken?: boolean;
}

/** Whose share of the server's connections and memory a caller uses. A named tenant has one, however many tokens it makes. */
export function partyOf({ id, role, tenant }: Identity): string {
  return tenant === undefined ? `${role} ${id}` : `tenant ${tenant}`;
}
