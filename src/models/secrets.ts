import { HandraiseError } from "../base/errors.js";
import type { Environment } from "./types.js";

const REFERENCE = /\$\{(\w+)\}/g;
const KEY_SHAPED = /\b(?:sk-|AIza)[\w*-]{8,}/g;
/** Hiding anything shorter would garble the message and protect nothing. */
const SHORTEST_SECRET = 4;

/** Reads `${VAR}` references, and remembers what it read so that errors can show the reference instead. */
export class Secrets {
  readonly #env: Environment;
  readonly #shownAs = new Map<string, string>();

  constructor(env: Environment) {
    this.#env = env;
  }

  /** The value of a variable, or undefined when it is unset or empty. */
  variable(name: string): string | undefined {
    const value = this.#env[name]?.trim();
    return value ? this.hide(value, `\${${name}}`) : undefined;
  }

  expand(text: string): string {
    return text.replace(REFERENCE, (_, name: string) => {
      const value = this.variable(name);
      if (value !== undefined) return value;
      throw new HandraiseError("invalid_config", `The variable ${name} is not set. Set it in the environment.`);
    });
  }

  /** Expands values that may each be a credential, such as headers. */
  expandAll(values: Readonly<Record<string, string>> = {}): Record<string, string> {
    return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, this.hide(this.expand(value))]));
  }

  hide(value: string, shownAs = "[hidden]"): string {
    for (const form of [value, value.replace(/^(?:Bearer|Basic) /i, "")]) {
      if (form.length >= SHORTEST_SECRET && !this.#shownAs.has(form)) this.#shownAs.set(form, shownAs);
    }
    return value;
  }

  scrub(text: string): string {
    const longestFirst = [...this.#shownAs].sort(([a], [b]) => b.length - a.length);
    const scrubbed = longestFirst.reduce((rest, [secret, shownAs]) => rest.split(secret).join(shownAs), text);
    return scrubbed.replace(KEY_SHAPED, "[hidden]");
  }
}

/** A credential as a `${VAR}` reference: itself if it is one, else a variable that holds it, else undefined. */
export function asReference(value: string, env: Environment): string | undefined {
  const [, scheme = "", secret = ""] = /^((?:Bearer|Basic) )?(.*)$/is.exec(value) ?? [];
  if (/^\$\{\w+\}$/.test(secret)) return value;
  const name = Object.keys(env).find((candidate) => /^\w+$/.test(candidate) && env[candidate] === secret);
  return name === undefined ? undefined : `${scheme}\${${name}}`;
}
