import { extname } from "node:path";

const BY_EXTENSION = new Map(
  Object.entries({
    csv: "text/csv",
    gif: "image/gif",
    jpeg: "image/jpeg",
    jpg: "image/jpeg",
    json: "application/json",
    md: "text/markdown",
    mp3: "audio/mpeg",
    mp4: "video/mp4",
    pdf: "application/pdf",
    png: "image/png",
    txt: "text/plain",
    wav: "audio/wav",
    webp: "image/webp",
  }),
);

/** The media type of the files that reviewers commonly attach. */
export function mediaTypeOf(path: string): string | undefined {
  return BY_EXTENSION.get(extname(path).slice(1).toLowerCase());
}
