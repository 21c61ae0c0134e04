import type { ComponentProps, MouseEvent, ReactNode } from "react";
import { type Params, withParams } from "./api.js";
import { signal, useSignal } from "./signal.js";

export const BASE_PATH = new URL(document.baseURI).pathname;

export interface Place {
  /** The parts of the path below the base. */
  parts: string[];
  params: Record<string, string>;
}

function here(): Place {
  const parts = location.pathname.slice(BASE_PATH.length).split("/").filter(Boolean);
  return { parts, params: Object.fromEntries(new URLSearchParams(location.search)) };
}

const place = signal(here());
addEventListener("popstate", () => place.set(here()));

// The service worker says so when a notification is tapped.
navigator.serviceWorker?.addEventListener("message", ({ data }) => {
  if (String(data?.open).startsWith(document.baseURI)) navigate(data.open.slice(document.baseURI.length));
});

export function usePlace(): Place {
  return useSignal(place);
}

/** `to` is relative to the base, such as `runs/abc`. */
export function navigate(to: string, { replace = false } = {}): void {
  history[replace ? "replaceState" : "pushState"](null, "", BASE_PATH + to);
  place.set(here());
}

export function setParams(change: Params): void {
  const { parts, params } = place.get();
  navigate(withParams(parts.join("/"), { ...params, ...change }), { replace: true });
}

export function Link({ to, ...rest }: { to: string } & ComponentProps<"a">): ReactNode {
  const follow = (event: MouseEvent): void => {
    if (event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    navigate(to);
  };
  return <a {...rest} href={BASE_PATH + to} onClick={follow} />;
}
