import { Search } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { useSettled } from "../base/hooks.js";
import { useKeys } from "../base/keys.js";
import { setParams, usePlace } from "../base/router.js";
import { Button } from "./bits.js";

const TYPING_MS = 200;

/** Takes the focus when it appears, so that keys go to nothing that acts, and a screen reader announces the page. */
export function Heading({ children }: { children: ReactNode }): ReactNode {
  const ref = useRef<HTMLHeadingElement>(null);
  useEffect(() => ref.current?.focus({ preventScroll: true }), []);
  return (
    <h1 ref={ref} tabIndex={-1} dir="auto">
      {children}
    </h1>
  );
}

interface PageProps {
  title: ReactNode;
  lead?: ReactNode;
  tools?: ReactNode;
  children: ReactNode;
}

export function Page({ title, lead, tools, children }: PageProps): ReactNode {
  return (
    <div className="page">
      <header className="page-head">
        <div className="grow">
          <Heading>{title}</Heading>
          {lead && <p className="muted">{lead}</p>}
        </div>
        {tools && <div className="row">{tools}</div>}
      </header>
      {children}
    </div>
  );
}

/** The text lives in the address, as `?search=`. */
export function SearchBox({ label }: { label: string }): ReactNode {
  const ref = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => ref.current?.select() });
  return (
    <div className="search">
      <Search />
      <input
        ref={ref}
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={200}
        value={usePlace().params.search ?? ""}
        onChange={({ target }) => setParams({ search: target.value })}
        onKeyDown={({ key, currentTarget }) => key === "Enter" && currentTarget.blur()}
      />
      <kbd aria-hidden>/</kbd>
    </div>
  );
}

export function useSearch(): string {
  return useSettled(usePlace().params.search?.trim() ?? "", TYPING_MS);
}

export function More({ more }: { more: (() => void) | undefined }): ReactNode {
  return (
    more && (
      <div className="more">
        <Button onClick={more}>Show more</Button>
      </div>
    )
  );
}
