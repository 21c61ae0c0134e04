import { Play, Workflow } from "lucide-react";
import { type ReactNode, useState } from "react";
import { usePages } from "../base/queries.js";
import type { Run } from "../base/records.js";
import { Link, setParams, usePlace } from "../base/router.js";
import { useMe } from "../base/session.js";
import { Button, Tabs, Time } from "../ui/bits.js";
import { More, Page } from "../ui/page.js";
import { Empty, Loaded } from "../ui/states.js";
import { RunStatus } from "./run-status.js";
import { StartDialog } from "./start-dialog.js";

const STATUSES = {
  "": "All",
  waiting: "Waiting",
  running: "Running",
  failed: "Failed",
  completed: "Completed",
  cancelled: "Cancelled",
};

export function RunsPage(): ReactNode {
  const { isAdmin } = useMe();
  const { status = "" } = usePlace().params;
  const pages = usePages<Run>("runs", { status });
  const [isStarting, setStarting] = useState(false);
  const start = (
    <Button icon={Play} look="primary" onClick={() => setStarting(true)}>
      Start a run
    </Button>
  );
  return (
    <Page
      title="Runs"
      lead={isAdmin ? "Where each flow stands, newest first." : "The runs that have asked you something."}
      tools={isAdmin && start}
    >
      <Tabs label="Status" value={status} options={STATUSES} onChange={(value) => setParams({ status: value })} />
      <Loaded query={pages}>
        {(runs) =>
          runs.length === 0 ? (
            <Empty icon={Workflow} title={status ? `No ${status} runs` : "No runs yet"}>
              A run is one pass through a flow. It waits whenever it needs a person, and goes on once they answer.
            </Empty>
          ) : (
            <ul className="card rows">
              {runs.map(({ id, flow, status, steps, createdAt }) => (
                <li key={id}>
                  <Link to={`runs/${id}`} className="run-row">
                    <span className="grow">
                      <b>{flow}</b> {steps.length > 0 && `at ${[...new Set(steps.map(({ step }) => step))].join(", ")}`}
                      <small>
                        <code>{id}</code>
                      </small>
                    </span>
                    <RunStatus status={status} />
                    <Time at={createdAt} />
                  </Link>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      <More more={pages.more} />
      {isStarting && <StartDialog onClose={() => setStarting(false)} />}
    </Page>
  );
}
