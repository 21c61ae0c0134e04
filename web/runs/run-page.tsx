import { Ban, Play, RotateCw } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { hasCode, post } from "../base/api.js";
import { cache, refresh, useAction, useLive, useSnapshot } from "../base/queries.js";
import type { FlowGraph, HistoryEntry, List, Run } from "../base/records.js";
import { Link, navigate } from "../base/router.js";
import { useMe } from "../base/session.js";
import { Text } from "../content/text.js";
import { Content } from "../content/value.js";
import { Button, Card, Failure, Field, Notice, Plain, Time } from "../ui/bits.js";
import { FormDialog } from "../ui/dialog.js";
import { Page } from "../ui/page.js";
import { Loaded } from "../ui/states.js";
import { Timeline } from "../ui/timeline.js";
import { Graph } from "./graph.js";
import { RunStatus } from "./run-status.js";

/** A step that ends sends no event, so a run that is at work is read again this often. */
const WATCH_MS = 1000;
/** A longer timer would overflow, and fire at once. */
const LONGEST_SLEEP_MS = 3_600_000;

export function RunPage({ id }: { id: string }): ReactNode {
  return <Loaded query={useLive<Run>(`runs/${id}`)}>{(run) => <RunView run={run} />}</Loaded>;
}

function RunView({ run }: { run: Run }): ReactNode {
  const { id, flow, status, error, output, questions, parentId, wakesAt } = run;
  const { isAdmin } = useMe();
  const history = useLive<List<HistoryEntry>>(`runs/${id}/history`);
  const graph = useSnapshot<FlowGraph>(`runs/${id}/graph`);
  const state = useLive<object>(`runs/${id}/state`, { enabled: isAdmin }).data;
  const retry = useAction(() =>
    post(`runs/${id}/retry?wait=0`).catch((failure: Error) => {
      // Another press, or another admin, has retried it already.
      if (!hasCode(failure, "wrong_status")) throw failure;
    }),
  );
  const [isCancelling, setCancelling] = useState(false);
  useEffect(() => {
    if (status !== "running" && wakesAt === null) return;
    let timer: number;
    const watch = (): void => {
      const asleep = status === "running" ? 0 : Date.parse(wakesAt ?? "") - Date.now();
      timer = window.setTimeout(look, Math.min(Math.max(asleep, WATCH_MS), LONGEST_SLEEP_MS));
    };
    function look(): void {
      if (!document.hidden && !cache.isFetching()) void refresh();
      watch();
    }
    watch();
    return () => clearTimeout(timer);
  }, [status, wakesAt]);
  const wasUnanswered = error?.code === "question_expired" || error?.code === "question_withdrawn";
  const tools = isAdmin && (
    <>
      {status === "failed" && (
        <Button
          icon={RotateCw}
          look="primary"
          disabled={retry.isPending}
          onClick={({ detail }) => detail <= 1 && retry.mutate()}
        >
          Retry
        </Button>
      )}
      {status !== "completed" && status !== "cancelled" && (
        <Button icon={Ban} onClick={({ detail }) => detail <= 1 && setCancelling(true)}>
          Cancel run
        </Button>
      )}
    </>
  );
  const lead = (
    <>
      <RunStatus status={status} /> <code>{id}</code>, started <Time at={run.createdAt} />{" "}
      {parentId && <Link to={`runs/${parentId}`}>by another run</Link>}
    </>
  );
  return (
    <Page title={flow} lead={lead} tools={tools}>
      <Failure error={retry.error} />
      {status === "failed" && error && (
        <Notice tone="bad">
          <b>Failed{error.step && ` at “${error.step}”`}.</b>{" "}
          {wasUnanswered ? <Plain>{error.message}</Plain> : <Text>{error.message}</Text>}
          {isAdmin && !wasUnanswered && <small>A retry runs that step again. Nobody is asked twice.</small>}
        </Notice>
      )}
      {status === "failed" && isAdmin && parentId === null && <KeptText id={id} />}
      {wakesAt && (
        <Notice>
          It goes on by itself <Time at={wakesAt} />.
        </Notice>
      )}
      {questions.map((question) => (
        <Notice
          key={question.id}
          tone="accent"
          action={
            <Link className="button" to={`questions/${question.id}`}>
              Open
            </Link>
          }
        >
          <b>Waiting for an answer:</b> <Text>{question.message}</Text>
        </Notice>
      ))}
      <div className="columns">
        <Card title="Graph">
          <Loaded query={graph}>
            {(drawn) => <Graph graph={drawn} run={run} history={history.data?.items ?? []} />}
          </Loaded>
        </Card>
        <Card title="Timeline">
          <Loaded query={history}>{({ items }) => <Timeline entries={items} runId={id} />}</Loaded>
        </Card>
      </div>
      {output !== null && (
        <Card title="Output">
          <Content value={output} />
        </Card>
      )}
      {state && Object.keys(state).length > 0 && (
        <Card title="State">
          <Content value={state} />
        </Card>
      )}
      {isCancelling && <CancelDialog id={id} onClose={() => setCancelling(false)} />}
    </Page>
  );
}

/** A run goes on with the text that its flow's file had at the start, so mending the file does not mend the run. */
function KeptText({ id }: { id: string }): ReactNode {
  const source = useLive<{ isKept: boolean; isServed: boolean; hasChanged: boolean }>(`runs/${id}/source`).data;
  const restart = useAction(
    () => post<Run>(`runs/${id}/restart?wait=0`),
    (started) => navigate(`runs/${started.id}`),
  );
  if (!source?.isKept) return null;
  const again = source.isServed && (
    <Button icon={Play} disabled={restart.isPending} onClick={() => restart.mutate()}>
      New run with the same inputs
    </Button>
  );
  return (
    <>
      <Notice tone={source.hasChanged ? "warn" : "plain"} action={again}>
        {source.hasChanged && <b>The flow has changed since this run began. </b>}A retry uses the flow’s text as it was
        at the start. A new run uses the text that the server loaded last, and asks everyone again.
      </Notice>
      <Failure error={restart.error} />
    </>
  );
}

function CancelDialog({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  const action = useAction(
    ({ reason }: Record<string, string>) => post(`runs/${id}/cancel`, { reason: reason || undefined }),
    onClose,
  );
  return (
    <FormDialog title="Cancel this run?" submit="Cancel run" isDanger action={action} onClose={onClose}>
      <p className="muted">Its steps stop, and its open questions are withdrawn. This cannot be undone.</p>
      <Field label="Reason (optional)">{(ids) => <input {...ids} name="reason" />}</Field>
    </FormDialog>
  );
}
