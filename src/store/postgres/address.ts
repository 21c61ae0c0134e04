import { HandraiseError } from "../../base/errors.js";

export interface Address {
  readonly connectionString: string;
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
  const withHost = connectionString.replace(/^(\w+:\/\/[^/?#]*@)\//, `$1${NO_HOST}/`);
  const url = URL.canParse(withHost) ? new URL(withHost) : undefined;
  // An unescaped / ? or # in a password makes the rest of it look like a path, which would then be printed.
  if (!url || url.hash || url.pathname.includes("@") || (!url.pathname && url.search.includes("@"))) {
    throw new HandraiseError(
      "invalid_config",
      "The store's address is not of the form postgres://USER:PASSWORD@HOST:PORT/DATABASE. Percent-encode any / ? # or @ in the password.",
    );
  }
  const schema = url.searchParams.get("schema") ?? DEFAULT_SCHEMA;
  if (!/^(?!pg_)[a-z_][a-z0-9_]{0,49}$/.test(schema)) {
    throw new HandraiseError(
      "invalid_config",
      "The schema in the store's address must be up to 50 lower-case letters, digits and underscores, and start with neither a digit nor pg_.",
    );
  }
  const place = `${url.username && `${url.username}@`}${url.host.replace(NO_HOST, "")}${url.pathname}`;
  const shown = `postgres://${place}${schema === DEFAULT_SCHEMA ? "" : `?schema=${schema}`}`;
  return { connectionString, schema, jobSchema: `${schema}_jobs`, shown };
}
