import { printable } from "./printable.js";

const INITIALISMS = /\b(api|iban|id|ip|ok|sku|sql|url|vat)\b/g;

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** `needs_revision` and `needsRevision` as "Needs revision". What is not such a name is left as it is. */
export function labelOf(name: string): string {
  if (!/^[a-z][a-zA-Z0-9_ ]*$/.test(name)) return printable(name);
  const words = name.replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (letter) => ` ${letter.toLowerCase()}`);
  return capitalised(words.replaceAll("_", " ").replace(INITIALISMS, (letters) => letters.toUpperCase()));
}
