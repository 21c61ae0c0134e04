import { Paperclip, X } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { formatBytes } from "../../src/base/limits.js";
import { useMe } from "../base/session.js";
import { Button, keyed } from "../ui/bits.js";

export function toUpload(file: File): Promise<{ name: string; mediaType?: string; data: string }> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(new Error(`${file.name} could not be read. Remove it, and attach it again.`));
    reader.onload = () => {
      const data = String(reader.result).split(",")[1] ?? "";
      resolve({ name: file.name, mediaType: file.type || undefined, data });
    };
    reader.readAsDataURL(file);
  });
}

export function FilePicker({ files, onChange }: { files: File[]; onChange(files: File[]): void }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const [tooLarge, setTooLarge] = useState<File>();
  const limit = useMe().limits.attachment;
  const add = (target: HTMLInputElement): void => {
    const chosen = [...(target.files ?? [])];
    setTooLarge(chosen.find(({ size }) => size > limit));
    onChange([...files, ...chosen.filter(({ size }) => size <= limit)]);
    target.value = "";
  };
  return (
    <>
      <input ref={input} type="file" multiple hidden onChange={({ target }) => add(target)} />
      <Button icon={Paperclip} look="quiet" onClick={() => input.current?.click()}>
        Attach
      </Button>
      {keyed(files).map(([index, { name, size }]) => (
        <span key={index} className="chip">
          {name} <small>{formatBytes(size)}</small>
          <Button
            icon={X}
            look="quiet"
            aria-label={`Remove ${name}`}
            onClick={() => onChange(files.toSpliced(index, 1))}
          />
        </span>
      ))}
      {tooLarge && (
        <small className="problem" role="alert">
          {tooLarge.name} was left out: a file can be at most {formatBytes(limit)}.
        </small>
      )}
    </>
  );
}
