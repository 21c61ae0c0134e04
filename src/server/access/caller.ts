export const ROLES = ["admin", "reviewer", "agent"] as const;
export type Role = (typeof ROLES)[number];

/** Who is calling. `id` is recorded as who asked or answered, and for a reviewer is their id among the people. */
export interface Identity {
  id: string;
  role: Role;
}

export interface Caller extends Identity {
  /** `custom`: recognised by the `authenticate` function of the server that this one is mounted in. */
  via: "token" | "session" | "custom";
}
