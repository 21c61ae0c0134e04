import { scrub } from "../questions/masks.js";

/** Masks each secret as it is and as JSON writes it, which is how arguments and results reach a model. */
export function maskText(text: string, secrets: readonly string[]): string {
  const forms = secrets.flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1)]);
  return scrub(
    text,
    forms.sort((a, b) => b.length - a.length),
  );
}
