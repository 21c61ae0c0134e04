import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, open, rename, rm, writeFile } from "node:fs/promises";
import { dirname, resolve, sep } from "node:path";
import { HandraiseError, isHandraiseError, messageOf } from "../base/errors.js";

/**
 * Makes a file that appears whole or not at all, and that only its owner can read. `fill` writes a temporary file.
 * It never replaces a file, which might be the only good backup or the store itself.
 */
export async function writeNewFile<T>(path: string, fill: (temporary: string) => Promise<T>): Promise<T> {
  const target = resolve(path);
  if (path.endsWith("/") || path.endsWith(sep)) {
    throw new HandraiseError("invalid_input", `${path} names a folder. Name a new file in it.`);
  }
  if (existsSync(target)) {
    throw new HandraiseError("invalid_input", `${target} already exists. Name a new file, or remove that one.`);
  }
  const temporary = `${target}.${randomBytes(4).toString("hex")}.partial`;
  try {
    await mkdir(dirname(target), { recursive: true });
    await writeFile(temporary, "", { flag: "wx", mode: 0o600 });
    const result = await fill(temporary);
    await flush(temporary);
    await rename(temporary, target);
    if (process.platform !== "win32") await flush(dirname(target));
    return result;
  } catch (error) {
    await rm(temporary, { force: true }).catch(() => {});
    if (isHandraiseError(error)) throw error;
    const message = `${target} could not be written (${messageOf(error)}). Check its folder and the free space.`;
    throw new HandraiseError("invalid_input", message, { cause: error });
  }
}

async function flush(path: string): Promise<void> {
  const handle = await open(path, process.platform === "win32" ? "r+" : "r");
  await handle.sync().finally(() => handle.close());
}
