// The people of every sequence, and the names that they go by.

export const ROSTER = {
  p1: { group: "finance", deputy: "p4" },
  p2: { group: "finance", deputy: "p5" },
  p3: { group: "legal", deputy: "p1" },
  p4: { group: "sales", deputy: "p3" },
  p5: { group: "sales", deputy: null },
} as const;

export type Member = keyof typeof ROSTER;
/** The guest has no profile. */
export type Human = Member | "guest";
export const MEMBERS = Object.keys(ROSTER) as Member[];

const NAMES = {
  id: (id: string) => id,
  upperId: (id: string) => id.toUpperCase(),
  email: (id: string) => `${id}@example.com`,
  upperEmail: (id: string) => `${id}@example.com`.toUpperCase(),
  slack: (id: string) => `U0${id.toUpperCase()}`,
  displayName: (id: string) => `Person ${id}`,
};

export type Alias = keyof typeof NAMES;
export const ALIASES = Object.keys(NAMES) as Alias[];

/** Nothing links a guest's names to each other, except their spelling. */
export function nameOf(human: Human, alias: Alias) {
  return NAMES[human === "guest" && alias !== "id" ? "upperId" : alias](human);
}

function profileOf(id: Member) {
  const { group, deputy } = ROSTER[id];
  const contacts = { email: nameOf(id, "email"), slack: nameOf(id, "slack") };
  return { id, name: nameOf(id, "displayName"), contacts, groups: [group], deputy, active: true, leave: [] };
}

/** A deputy must be on the roster before anyone names them. */
export async function addCast({ people }: { people: { put(profile: object): Promise<unknown> } }) {
  for (const id of MEMBERS) await people.put({ ...profileOf(id), deputy: null });
  for (const id of MEMBERS) await people.put(profileOf(id));
}
