import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { formatBytes } from "../../src/base/limits.js";
import { printable } from "../../src/base/printable.js";
import type { Attachment } from "../base/records.js";

const PLAIN_IMAGE = /^image\/(png|jpeg|gif|webp|avif)$/;

export function Attachments({ files }: { files: readonly Attachment[] }): ReactNode {
  if (files.length === 0) return null;
  return (
    <ul className="attachments" aria-label="Attachments">
      {files.map(({ id, name, mediaType, size }) => (
        <li key={id}>
          {PLAIN_IMAGE.test(mediaType) && <img src={`v1/attachments/${id}`} alt={`Preview of ${name}`} />}
          <a className="chip" href={`v1/attachments/${id}`} download>
            <Download /> {printable(name)} <small>{formatBytes(size)}</small>
          </a>
        </li>
      ))}
    </ul>
  );
}
