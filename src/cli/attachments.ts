import { readFile, stat } from "node:fs/promises";
import { basename } from "node:path";
import { resolveLimits, tooLarge } from "../base/limits.js";
import type { AttachmentInput } from "../questions/types.js";
import type { CliContext } from "./context.js";

/** Reads the files of `--attach`. */
export async function readAttachments(
  cli: CliContext,
  paths: string[] | undefined,
): Promise<AttachmentInput[] | undefined> {
  if (paths === undefined) return undefined;
  const limits = resolveLimits((await cli.settings()).limits);
  const { mediaTypeOf } = await import("../base/media-type.js");
  const read = async (path: string): Promise<AttachmentInput> => {
    if ((await stat(path)).size > limits.attachment) throw tooLarge(`The attachment "${path}"`, "attachment", limits);
    return { name: basename(path), mediaType: mediaTypeOf(path), data: await readFile(path) };
  };
  return cli.readingUserFile(Promise.all(paths.map(read)));
}
