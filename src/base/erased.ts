/** Stands where a record must have some text, and its own has been erased. */
export const ERASED = "[erased]";
