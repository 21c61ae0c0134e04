import { HandraiseError } from "../../base/errors.js";

export interface Address {
  /** A connection string for each host that the address names. */
  readonly hosts: readonly string[];
  /** Holds our tables, and names our notification channel. */
  readonly schema: string;
  /** Holds graphile-worker's tables. */
  readonly jobSchema: string;
  /** Safe to print: it has no password and no settings. */
  readonly shown: string;
}

const DEFAULT_SCHEMA = "handraise";
/** Stands in for the empty host of a socket address, which URL refuses after a user name. */
const NO_HOST = "no-host.invalid";

export function parseAddress(connectionString: string): Address {
  const [, start = "", places = "", rest = ""] = /^(\w+:\/\/(?:[^/?#]*@)?)([^/?#]*)(.*)$/s.exec(connectionString) ?? [];
  const urls = places.split(",").map((place) => parseOne(start + (place || NO_HOST) + rest));
  const url = urls[0] as URL;
  const schema = url.searchParams.get("schema") ?? DEFAULT_SCHEMA;
  if (!/^(?!pg_)[a-z_][a-z0-9_]{0,49}$/.test(schema)) {
    throw new HandraiseError(
      "invalid_config",
      "The schema in the store's address must be up to 50 lower-case letters, digits and underscores, and start with neither a digit nor pg_.",
    );
  }
  const place = `${url.username && `${url.username}@`}${urls.map(({ host }) => host.replace(NO_HOST, ""))}${url.pathname}`;
  const shown = `postgres://${place}${schema === DEFAULT_SCHEMA ? "" : `?schema=${schema}`}`;
  // pg checks the certificate in all these modes, and prints a long warning unless it is called `verify-full`.
  const settings = url.searchParams.has("uselibpqcompat")
    ? rest
    : rest.replace(/(?<=[?&]sslmode=)(prefer|require|verify-ca)(?=&|$)/, "verify-full");
  const hosts = places.split(",").map((host) => start + host + settings);
  return { hosts, schema, jobSchema: `${schema}_jobs`, shown };
}

function parseOne(address: string): URL {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  // An unescaped / ? or # in a password makes the rest of it look like a path, which would then be printed.
  if (!url || url.hash || url.pathname.includes("@") || (!url.pathname && url.search.includes("@"))) {
    throw new HandraiseError(
      "invalid_config",
      "The store's address is not of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE, with a comma between several hosts. Percent-encode any / ? # or @ in the password.",
    );
  }
  return url;
}
