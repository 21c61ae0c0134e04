import { CloudOff, type LucideIcon, SearchX, TriangleAlert } from "lucide-react";
import { Component, type ReactNode } from "react";
import { hasStatus } from "../base/api.js";
import { Button } from "./bits.js";

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <div className="skeleton" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
      <i />
    </div>
  );
}

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: Error | null; refetch(): unknown };
  children(data: Data): ReactNode;
}

/** What was loaded stays on screen while the server is away, and goes once it may no longer be seen. */
export function Loaded<Data>({ query: { data, error, refetch }, children }: LoadedProps<Data>): ReactNode {
  if (hasStatus(error, 403, 404)) {
    return (
      <Empty icon={SearchX} title="This is not here for you">
        It may have been handed to someone else or removed, or the link may be wrong.
      </Empty>
    );
  }
  if (data !== undefined) return children(data);
  if (!error) return <Loading />;
  return (
    <Empty icon={CloudOff} title="This could not be loaded" action={<Button onClick={refetch}>Try again</Button>}>
      {error.message}
    </Empty>
  );
}

/** Keeps a fault in one part from blanking the whole page. */
export class Boundary extends Component<{ fallback?: ReactNode; children: ReactNode }, { hasFailed: boolean }> {
  override state = { hasFailed: false };

  static getDerivedStateFromError(): { hasFailed: boolean } {
    return { hasFailed: true };
  }

  override render(): ReactNode {
    if (!this.state.hasFailed) return this.props.children;
    const reload = <Button onClick={() => location.reload()}>Reload</Button>;
    return (
      this.props.fallback ?? (
        <Empty icon={TriangleAlert} title="This could not be shown" action={reload}>
          Reloading usually helps. Your unsent replies are kept.
        </Empty>
      )
    );
  }
}
