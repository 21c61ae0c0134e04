import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef } from "react";
import { Button, Failure } from "./bits.js";

interface DialogProps {
  title: string;
  isWide?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** Open for as long as it is rendered. The focus starts in its first field, or else on Close: never on an action. */
export function Dialog({ title, isWide, onClose, children }: DialogProps): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("form :is(input, select, textarea)")?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      className={isWide ? "wide" : ""}
      aria-labelledby={id}
      onClose={({ target }) => target === ref.current && !ref.current.open && onClose()}
    >
      <header>
        <h2 id={id}>{title}</h2>
        <Button icon={X} look="quiet" aria-label="Close" onClick={onClose} />
      </header>
      <div className="stack">{children}</div>
    </dialog>
  );
}

interface FormDialogProps extends DialogProps {
  submit: string;
  isDanger?: boolean;
  action: { isPending: boolean; error: Error | null; mutate(fields: Record<string, string>): void };
}

/** Its action gets the values of the named fields. */
export function FormDialog({ submit, isDanger, action, children, ...dialog }: FormDialogProps): ReactNode {
  return (
    <Dialog {...dialog}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          action.mutate(Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>);
        }}
      >
        {children}
        <Failure error={action.error} />
        <footer>
          <Button onClick={dialog.onClose}>Back</Button>
          <Button type="submit" look={isDanger ? "danger" : "primary"} disabled={action.isPending}>
            {submit}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}
