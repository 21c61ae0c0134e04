import { Paperclip, X } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { formatBytes } from "../../src/base/limits.js";
import { keepFile, keptFile } from "../base/file-store.js";
import { useMe } from "../base/session.js";
import { Button } from "../ui/bits.js";
import type { DraftFile, DraftHandle } from "./drafts.js";

export async function toUpload({ key, name }: DraftFile): Promise<{ name: string; mediaType?: string; data: string }> {
  const file = await keptFile(key);
  return new Promise((resolve, reject) => {
    const fail = (): void => reject(new Error(`${name} could not be read. Remove it, and attach it again.`));
    if (!file) return fail();
    const reader = new FileReader();
    reader.onerror = fail;
    reader.onload = () =>
      resolve({ name, mediaType: file.type || undefined, data: String(reader.result).split(",")[1] ?? "" });
    reader.readAsDataURL(file);
  });
}

export function FilePicker({ drafting: { draft, change } }: { drafting: DraftHandle }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const [problems, setProblems] = useState<string[]>([]);
  const limit = useMe().limits.attachment;
  const report = (problem: string): void => setProblems((earlier) => [...earlier, problem]);
  const add = (target: HTMLInputElement): void => {
    setProblems([]);
    for (const file of target.files ?? []) {
      const { name, size } = file;
      if (size > limit) {
        report(`${name} was left out: a file can be at most ${formatBytes(limit)}.`);
        continue;
      }
      const key = crypto.getRandomValues(new Uint32Array(3)).join("-");
      void keepFile(key, file).then(
        (isKept) => isKept || report(`This browser cannot keep ${name}, so a refresh would lose it.`),
      );
      change(({ files = [] }) => ({ files: [...files, { key, name, size }] }));
    }
    target.value = "";
  };
  const remove = (key: string): void => change(({ files }) => ({ files: files?.filter((file) => file.key !== key) }));
  return (
    <>
      <input ref={input} type="file" multiple hidden onChange={({ target }) => add(target)} />
      <Button icon={Paperclip} look="quiet" onClick={() => input.current?.click()}>
        Attach
      </Button>
      {draft.files?.map(({ key, name, size }) => (
        <span key={key} className="chip">
          {name} <small>{formatBytes(size)}</small>
          <Button icon={X} look="quiet" aria-label={`Remove ${name}`} onClick={() => remove(key)} />
        </span>
      ))}
      {problems.length > 0 && (
        <small className="problem" role="alert">
          {problems.join(" ")}
        </small>
      )}
    </>
  );
}
