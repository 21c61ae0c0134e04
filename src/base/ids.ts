import { randomFillSync } from "node:crypto";

const ALPHABET = Buffer.from("0123456789abcdefghjkmnpqrstvwxyz");
export const ID_LENGTH = 20;
const IDS_PER_BATCH = 256;
const SHARED_CHARACTERS = 2;

/** Makes ids of one letter for the kind of record, then 19 random characters. */
export type NewId = (letter: string) => string;

/**
 * Ids of one batch share two characters. That keeps neighbours in time on one index page, as time-ordered ids would,
 * while a short prefix still tells them apart.
 */
export function randomIds(): NewId {
  const size = ID_LENGTH - 1 - SHARED_CHARACTERS;
  const pool = Buffer.alloc(SHARED_CHARACTERS + size * IDS_PER_BATCH);
  let offset = pool.length;
  return (letter: string): string => {
    if (offset === pool.length) {
      randomFillSync(pool);
      for (let index = 0; index < pool.length; index++) pool[index] = ALPHABET[(pool[index] ?? 0) % 32] ?? 0;
      offset = SHARED_CHARACTERS;
    }
    offset += size;
    return letter + pool.toString("latin1", 0, SHARED_CHARACTERS) + pool.toString("latin1", offset - size, offset);
  };
}
