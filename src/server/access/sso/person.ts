import { isDeepStrictEqual } from "node:util";
import { sha256 } from "../../../base/hash.js";
import { fold } from "../../../base/words.js";
import type { OidcOptions } from "../../../config/oidc.js";
import { identitiesIn } from "../../../people/identities.js";
import type { People, Person } from "../../../people/types.js";
import type { Account } from "./account.js";
import { SignInRefusal } from "./problems.js";

/** The type of contact that links a person to their account with the provider. */
const CONTACT = "oidc";
const ACTOR = "single sign-on";

/** Finds, links or creates the person who has this account, brings their groups up to date, and gives their id. */
export async function enrol(people: People, account: Account, options: OidcOptions): Promise<string> {
  const { address, email, isEmailVerified } = account;
  const linked = await people.findByContact(CONTACT, address);
  // Contacts are found whatever their case, and two accounts may differ by nothing else.
  const known = linked?.contacts[CONTACT] === address ? linked : await matchByEmail(people, account);
  if (known?.active === false) throw new SignInRefusal("deactivated", `${known.id} is deactivated.`);
  if (!known && options.createPeople === false)
    throw new SignInRefusal("unknown", `Nobody on the roster has the contact ${CONTACT}: ${address}.`);

  const verified = isEmailVerified ? email : undefined;
  const managed = Object.keys(options.groups ?? {}).map(fold);
  const claimed = account.groups.map(fold);
  const kept = (known?.groups ?? []).filter((group) => !managed.includes(group) || claimed.includes(group));
  const profile = {
    id: known?.id ?? verified?.toLowerCase() ?? `sso-${sha256(address).slice(0, 12)}`,
    name: known?.name ?? account.name ?? null,
    contacts: { ...(known ? known.contacts : verified && { email: verified }), [CONTACT]: address },
    groups: [...new Set([...kept, ...claimed])],
  };
  if (!isDeepStrictEqual({ ...known, ...profile }, known)) await people.put(profile, { by: ACTOR });
  return profile.id;
}

/**
 * Only a verified address entitles. One that merely resembles someone's is refused rather than given a profile of its
 * own, because with two profiles one person could vote twice, or come back after being deactivated.
 */
async function matchByEmail(people: People, { address, email, isEmailVerified }: Account): Promise<Person | undefined> {
  if (!email?.includes("@")) return undefined;
  const roster = new Map((await people.list({ all: true })).map((person) => [person.id, person]));
  const identities = identitiesIn(roster);
  const [candidate] = identities.candidatesFor(email);
  if (candidate === undefined) return undefined;
  const owner = isEmailVerified ? roster.get(identities.resolve(email)) : undefined;
  // An address may pass to a newcomer, who then has another account with the same provider.
  const isTaken = owner?.contacts[CONTACT]?.split("#")[0] === address.split("#")[0];
  if (owner && !isTaken) return owner;
  const why = isTaken ? "who has another account" : isEmailVerified ? "but not exactly" : "and is not verified";
  const message = `The address ${email} is that of ${candidate}, ${why}. If this is them, give them the contact ${CONTACT}: ${address}`;
  throw new SignInRefusal("unlinked", message);
}
