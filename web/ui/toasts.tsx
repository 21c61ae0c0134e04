import { X } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "../base/router.js";
import { signal, useSignal } from "../base/signal.js";
import { Button, Plain } from "./bits.js";

const SHOWN_MS = 6000;
const MOST_SHOWN = 3;

interface Toast {
  text: string;
  /** Where "View" leads. */
  to?: string;
  /** It then stays until it is dismissed. */
  isBad?: boolean;
}

const toasts = signal<Array<Toast & { id: number }>>([]);
let count = 0;

function dismiss(id: number): void {
  toasts.set(toasts.get().filter((shown) => shown.id !== id));
}

export function toast(news: Toast): void {
  const id = count++;
  toasts.set([...toasts.get().filter(({ isBad }) => isBad), { ...news, id }].slice(-MOST_SHOWN));
  if (!news.isBad) setTimeout(() => dismiss(id), SHOWN_MS);
}

export function Toasts(): ReactNode {
  return (
    <section className="toasts" aria-label="Notifications" aria-live="polite">
      {useSignal(toasts).map(({ id, text, to, isBad }) => (
        <div key={id} className={`toast ${isBad ? "bad" : ""}`}>
          <span className="grow">{isBad ? <Plain>{text}</Plain> : text}</span>
          {to && (
            <Link to={to} onClickCapture={() => setTimeout(() => dismiss(id))}>
              View
            </Link>
          )}
          <Button icon={X} look="quiet" aria-label="Dismiss" onClick={() => dismiss(id)} />
        </div>
      ))}
    </section>
  );
}
