import { checkName } from "../base/options.js";
import type { Directory } from "../questions/directory.js";
import type { Reader } from "../store/contract.js";

/** The id of the person whom a `by` stands for, or null where none was given. */
export async function actorOf(by: unknown, directory: Directory, reader: Reader): Promise<string | null> {
  if (by == null) return null;
  const name = checkName(by, "by", "invalid_input");
  return (await directory.identities(reader)).resolve(name);
}
