import { isMapping } from "../../base/options.js";
import { mapScalars, type Path, valueAt } from "../../documents/document.js";

type Secret = string | number;

const SECRET_NAME =
  /(?:^|_)(?:(?:api|access|secret|private|signing|license|subscription|auth)_?key|token|secret|pass(?:word|wd|phrase)?|pwd|credentials?|authorization|cookie)$/;
/** Among environment variables and headers, a plain `KEY` or `AUTH` is a secret too. */
const SECRET_VARIABLE = /(?:^|_)(?:key|auth|pat|dsn|token|secret|password)(?:_|$)/;
const VARIABLE_BLOCKS = new Set(["env", "vars", "headers", "extra_headers", "default_headers"]);
const REFERENCE = /\$\{\s*(\w*)/g;

/** Secrets inside longer text. The first group is the secret. */
const EMBEDDED = [
  /:\/\/([^\s/@"']{1,512})@/g,
  /[?&][\w-]{0,32}(?:key|token|secret|password|signature|sig)=([^\s&#"']+)/gi,
  /--[\w-]{0,32}(?:key|token|secret|password)=([^\s"']+)/gi,
  /(?:api_?key|token|secret|password)["']?\s{0,4}[:=]\s{0,4}["']([^\s"']{8,512})["']/gi,
  /\bBearer ([\w.~+/=-]{16,})/g,
  /hooks\.slack\.com\/services\/([\w/]+)/g,
  /\b((?:sk-|[sr]k_live_|xox[abpr]-|xapp-|gh[pousr]_|github_pat_|glpat-|hf_|gsk_|whsec_|AIza|AKIA)[\w-]{16,})/g,
];

/** A secret this long is hidden wherever else it occurs. A shorter one would match by chance. */
const DISTINCTIVE_LENGTH = 8;
const MOST_SEARCHED = 200;
const MARKER = /\0([^\0]*)\0/g;

/** A copy of a file's data in which each literal secret is a marker that says where in the file the secret is. */
export function hideSecrets(root: unknown): unknown {
  const found = findSecrets(root);
  const distinctive = found.filter(({ secret }) => String(secret).length >= DISTINCTIVE_LENGTH).slice(0, MOST_SEARCHED);
  const byPlace = new Map<string, FoundSecret[]>();
  for (const entry of found) byPlace.set(entry.place, [...(byPlace.get(entry.place) ?? []), entry]);

  return mapScalars(root, (value, path) => {
    const own = byPlace.get(placeOf(root, path)) ?? [];
    const whole = own.find(({ secret }) => secret === value);
    if (whole) return `\0${whole.id}\0`;
    if (typeof value !== "string") return value;
    // Even pieces are text and odd ones are marker ids. A NUL of the text itself becomes the marker with no id.
    let pieces = cut([value], "\0", "");
    const present = [...own, ...distinctive].filter(({ secret }) => value.includes(String(secret)));
    for (const { secret, id } of present.sort((a, b) => String(b.secret).length - String(a.secret).length)) {
      pieces = cut(pieces, String(secret), id);
    }
    return pieces.join("\0");
  });
}

/** Undoes `hideSecrets` with the secrets that `readCurrent` gives. It is called only if there is a marker. */
export function restoreSecrets(hidden: unknown, readCurrent: () => unknown, missing: (id: string) => never): unknown {
  let secrets: Map<string, Secret> | undefined;
  const lookUp = (id: string): Secret => {
    if (id === "") return "\0";
    secrets ??= new Map(findSecrets(readCurrent()).map((entry) => [entry.id, entry.secret]));
    return secrets.get(id) ?? missing(id);
  };
  return mapScalars(hidden, (value) => {
    if (typeof value !== "string") return value;
    const whole = /^\0([^\0]*)\0$/.exec(value)?.[1];
    return whole === undefined ? value.replace(MARKER, (_marker, id: string) => String(lookUp(id))) : lookUp(whole);
  });
}

/** The variables that a file uses as secrets, whatever they are called, as `K` is in `api_key: ${K}`. */
export function secretVariables(root: unknown): Set<string> {
  const names = new Set<string>();
  mapScalars(root, (value, path) => {
    if (typeof value !== "string" || !isSecretPlace(root, path)) return;
    for (const [, name = ""] of value.matchAll(REFERENCE)) names.add(name);
  });
  return names;
}

interface FoundSecret {
  readonly id: string;
  readonly place: string;
  readonly secret: Secret;
}

function findSecrets(root: unknown): FoundSecret[] {
  const found: FoundSecret[] = [];
  const taken = new Map<string, number>();
  const note = (path: Path, secret: Secret): void => {
    const place = placeOf(root, path);
    const count = (taken.get(place) ?? 0) + 1;
    taken.set(place, count);
    found.push({ id: count === 1 ? place : `${place} (${count})`, place, secret });
  };
  mapScalars(root, (value, path) => {
    if (typeof value === "number" && /pass(?:word|wd)$|api_?key$/i.test(String(path.at(-1)))) note(path, value);
    if (typeof value !== "string" || value === "") return;
    if (isSecretPlace(root, path)) {
      if (!value.includes("${")) return note(path, value);
      for (const [, name = ""] of value.matchAll(REFERENCE)) {
        const literal = valueAt(root, ["vars", name]);
        if (typeof literal === "string" && literal !== "" && !literal.includes("${")) note(["vars", name], literal);
      }
    }
    for (const pattern of EMBEDDED) {
      for (const [, secret = ""] of value.matchAll(pattern)) if (!secret.includes("${")) note(path, secret);
    }
  });
  return found;
}

function isSecretPlace(root: unknown, path: Path): boolean {
  const last = path.at(-1);
  // In a list of arguments, a value is named by the flag before it.
  const flag = typeof last === "number" ? valueAt(root, [...path.slice(0, -1), last - 1]) : undefined;
  const label = typeof flag === "string" && flag.startsWith("--") ? flag : String(last);
  const name = label
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/\W/g, "_")
    .toLowerCase();
  return SECRET_NAME.test(name) || (VARIABLE_BLOCKS.has(String(path.at(-2))) && SECRET_VARIABLE.test(name));
}

/** A list item goes by its id or name, so that reordering a list never hands one service the key of another. */
function placeOf(root: unknown, path: Path): string {
  let value = root;
  const parts = path.map((part) => {
    value = valueAt(value, [part]);
    const label = typeof part === "number" && isMapping(value) ? (value.id ?? value.name) : undefined;
    return typeof label === "string" ? label : part;
  });
  return parts.join(".").replaceAll("\0", "") || "the file";
}

function cut(pieces: readonly string[], secret: string, id: string): string[] {
  return pieces.flatMap((piece, index) =>
    index % 2 === 1 ? [piece] : piece.split(secret).flatMap((text, at) => (at === 0 ? [text] : [id, text])),
  );
}
