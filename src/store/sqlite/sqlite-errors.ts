import { accessSync, constants } from "node:fs";
import { HandraiseError, isHandraiseError, messageOf } from "../../base/errors.js";

function codeOf(error: unknown): string {
  return error instanceof Error && !isHandraiseError(error) && "code" in error ? String(error.code) : "";
}

export function isBusy(error: unknown): boolean {
  return /^SQLITE_(BUSY|LOCKED)/.test(codeOf(error));
}

/** A write to a file that was made read-only after it was opened fails with the same code as one past a quota. */
function hasBecomeReadOnly(path: string): boolean {
  return [path, `${path}-wal`].some((file) => {
    try {
      accessSync(file, constants.W_OK);
      return false;
    } catch (error) {
      return codeOf(error) !== "ENOENT";
    }
  });
}

/** Turns a fault of the disk or the file into an error that says what to do. Any other error passes unchanged. */
export function explain(error: unknown, path: string): unknown {
  const code = codeOf(error) === "SQLITE_IOERR_WRITE" && hasBecomeReadOnly(path) ? "EROFS" : codeOf(error);
  const options = { cause: error };
  if (isBusy(error)) {
    const message = `The store ${path} is locked by another process, so nothing was saved. Try again when it has finished.`;
    return new HandraiseError("store_locked", message, options);
  }
  if (/^(SQLITE_FULL|SQLITE_IOERR_(WRITE|SHMSIZE)|ENOSPC|EDQUOT)$/.test(code)) {
    const message = `The disk that holds ${path} is full or over its quota, so nothing was saved. Free some space and try again.`;
    return new HandraiseError("store_full", message, options);
  }
  if (/^(SQLITE_READONLY|SQLITE_PERM|EROFS|EACCES|EPERM)/.test(code)) {
    const message = `The store ${path} is read-only, so nothing was saved. Give this user write access to the file and its folder.`;
    return new HandraiseError("store_read_only", message, options);
  }
  if (/^SQLITE_(NOTADB|CORRUPT)/.test(code)) {
    const message = `${path} is not a Handraise store, or is damaged. Check the path, or restore a backup.`;
    return new HandraiseError("store_unavailable", message, options);
  }
  if (/^(SQLITE_(CANTOPEN|IOERR)|ENOTDIR|EEXIST|ENOENT|EISDIR)/.test(code)) {
    const message = `The store ${path} cannot be opened (${messageOf(error)}). Check that the path names a file in a folder that this user can write to.`;
    return new HandraiseError("store_unavailable", message, options);
  }
  return error;
}
