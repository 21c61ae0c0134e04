import type { ReactNode } from "react";
import { printable } from "../../src/base/printable.js";

/** Exactly as it was written. Characters that would hide or reorder text are shown as escapes. */
export function Text({ children }: { children: string }): ReactNode {
  return (
    <span className="text" dir="auto">
      {printable(children)}
    </span>
  );
}

export function sourceOf(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? "");
}

export function Source({ value }: { value: unknown }): ReactNode {
  return <pre>{printable(sourceOf(value))}</pre>;
}

/** An image that needs no request, in a format that cannot hold script. */
export function isInlineImage(text: string): boolean {
  return /^data:image\/(png|jpeg|gif|webp|avif);base64,[A-Za-z0-9+/]+=*$/.test(text);
}
