import { basename } from "node:path";
import { type FileResult, isShownAsFile } from "../agents/file-result.js";
import { decodeText } from "../base/decode-text.js";
import { formatBytes } from "../base/limits.js";
import { mediaTypeOf } from "../base/media-type.js";
import { define, pathArgument, type ToolModule } from "./definition.js";
import { isBinary } from "./search.js";
import { ATTACHMENTS, type Workspace } from "./workspace.js";

/** In base64, this fits within the default limit on what a step stores. */
const MOST_SHOWN_BYTES = 2.5 * 1024 * 1024;

function loadFile(workspace: Workspace, path: string): FileResult | string {
  const bytes = workspace.read(path);
  const name = basename(path);
  const mediaType = mediaTypeOf(name);
  if (isShownAsFile(mediaType)) {
    if (bytes.length > MOST_SHOWN_BYTES) {
      throw new Error(`"${path}" is over ${formatBytes(MOST_SHOWN_BYTES)}. Save a smaller copy, and load that.`);
    }
    return { type: "handraise/file", name, mediaType, base64: bytes.toString("base64") };
  }
  if (!isBinary(bytes)) return decodeText(bytes);
  return `"${path}" is ${mediaType}, of ${formatBytes(bytes.length)}. Only text, images and PDFs can be shown.`;
}

export const loadFileTools: ToolModule = {
  load_file: define(
    "Look at an image, a PDF or a text file.",
    { path_or_id: pathArgument.describe("A path in the workspace, or the name of an upload.") },
    ({ path_or_id: path }, { workspace }) => {
      const upload = `${ATTACHMENTS}/${basename(path)}`;
      return loadFile(workspace, !workspace.has(path) && workspace.has(upload) ? upload : path);
    },
  ),
};
