import { isRecord } from "../base/options.js";

/** What a tool returns to have the model look at an image or a PDF. */
export interface FileResult {
  type: "handraise/file";
  name: string;
  mediaType: string;
  base64: string;
}

export function isFileResult(value: unknown): value is FileResult {
  return isRecord(value) && value.type === "handraise/file";
}

/** Whether every provider takes this as a file. */
export function isShownAsFile(mediaType: string): boolean {
  return /^(?:image\/(?:png|jpeg|gif|webp)|application\/pdf)\b/.test(mediaType);
}
