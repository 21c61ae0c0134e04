import pg from "pg";
import { HandraiseError, isHandraiseError, messageOf } from "../../base/errors.js";

/** The address leads to a server that only replays another's changes, as it does for a moment during a failover. */
export class OnStandby extends Error {
  /** `expectedPrimary`: the address has several hosts, or has led to a primary before. */
  constructor(readonly expectedPrimary: boolean) {
    super("it is a standby");
  }
}

function stateOf(error: unknown): string | undefined {
  return error instanceof pg.DatabaseError ? error.code : undefined;
}

/** Of an error from the driver: whether the connection is gone, or could not be made for now. */
export function isDisconnection(error: unknown): boolean {
  if (isHandraiseError(error)) return false;
  const state = stateOf(error);
  return state === undefined || /^(08|57P0|25P03|53300)/.test(state);
}

export function isReadOnly(error: unknown): boolean {
  return error instanceof OnStandby || stateOf(error) === "25006";
}

/** A deadlock or a lock that was not granted in time: the same work may well succeed next time. */
export function isContention(error: unknown): boolean {
  return /^(40001|40P01|55P03)$/.test(stateOf(error) ?? "");
}

/** Turns an error from the driver into one that says what to do. A mistake in a query passes unchanged. */
export function explain(error: unknown, location: string): unknown {
  if (isHandraiseError(error)) return error;
  const state = stateOf(error) ?? "";
  const options = { cause: error };
  const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  const advice = adviceOnEncryption(error, reason);
  if (advice) {
    return new HandraiseError(
      "store_unavailable",
      `The store ${location} cannot be used (${reason}). ${advice}`,
      options,
    );
  }
  if (error instanceof OnStandby && error.expectedPrimary) {
    const message = `The store ${location} has no primary server now, only a standby, so nothing was saved. Try again when the failover has finished, or check the address.`;
    return new HandraiseError("store_unavailable", message, options);
  }
  if (isReadOnly(error) || state === "42501") {
    const message = `The store ${location} is read-only or closed to this user (${reason}), so nothing was saved. Connect to the primary server, as the user that owns the schema or may create it.`;
    return new HandraiseError("store_read_only", message, options);
  }
  if (isDisconnection(error)) {
    const message = `The store ${location} cannot be reached (${reason}), so nothing was saved. Check the address, and that PostgreSQL is running.`;
    return new HandraiseError("store_unavailable", message, options);
  }
  if (isContention(error) || state === "57014") {
    const message = `The store ${location} is locked by another process, so nothing was saved. Try again when it has finished.`;
    return new HandraiseError("store_locked", message, options);
  }
  if (state === "53100") {
    const message = `The disk that holds ${location} is full, so nothing was saved. Free some space and try again.`;
    return new HandraiseError("store_full", message, options);
  }
  if (/^(28|3D|3F|53|58|XX|42P01)/.test(state)) {
    const message = `The store ${location} cannot be used (${reason}). Check the user, password and database in the address, and the server's log.`;
    return new HandraiseError("store_unavailable", message, options);
  }
  if (state === "22021") {
    return new HandraiseError("invalid_input", "A name, key or id holds a NUL character. Remove it.", options);
  }
  if (state === "54000") {
    return new HandraiseError(
      "too_large",
      "A name or key is too long to be indexed. Keep it under 2,000 bytes.",
      options,
    );
  }
  return error;
}

function adviceOnEncryption(error: unknown, reason: string): string | undefined {
  const { code = "", syscall } = error as NodeJS.ErrnoException;
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") {
    return "Its certificate is for another name. Use that name as the host, or sslmode=no-verify to encrypt without checking.";
  }
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
    return "Its certificate is not trusted, and unlike psql, Handraise checks it with sslmode=require too. Add sslrootcert=FILE to the address, with the certificate or its authority's, or use sslmode=no-verify to encrypt without checking.";
  }
  if (syscall === "open") return "Check the files that sslrootcert, sslcert and sslkey name in the address.";
  if (reason.includes("does not support SSL"))
    return "Turn ssl on in the server, or use sslmode=disable in the address.";
  if (code === "28000" && /no encryption|SSL off/.test(reason)) {
    return "If the server takes only encrypted connections, add sslmode=require to the address. Otherwise see its pg_hba.conf.";
  }
  return undefined;
}

export function outcomeUnknown(cause: unknown, location: string): HandraiseError {
  const message = `The connection to ${location} was lost during a commit, so the change may or may not have been saved. Look when the database is back; asking with the same key or answering again is safe.`;
  return new HandraiseError("store_unavailable", message, { cause, details: { outcome: "unknown" } });
}
