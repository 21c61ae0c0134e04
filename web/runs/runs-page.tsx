import { Play, Workflow } from "lucide-react";
import { type ReactNode, useState } from "react";
import { oneLine } from "../../src/base/printable.js";
import { usePages, useSnapshot } from "../base/queries.js";
import type { List, Run } from "../base/records.js";
import { Link, setParams, usePlace } from "../base/router.js";
import { useMe } from "../base/session.js";
import { Button, optionsOf, Select, Tabs, Time } from "../ui/bits.js";
import { More, Page, SearchBox, useSearch } from "../ui/page.js";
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
  const { status = "", flow: chosen = "" } = usePlace().params;
  const search = useSearch();
  const pages = usePages<Run>("runs", { status, flow: chosen, search });
  const flows = useSnapshot<List<string>>("run-flows").data?.items ?? [];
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
      <div className="filters compact">
        <SearchBox label="Search runs" />
        <Select
          label="Only the flow"
          value={chosen}
          options={optionsOf("Any flow", [...flows, chosen])}
          onChange={(flow) => setParams({ flow })}
        />
      </div>
      <Loaded query={pages}>
        {(runs) =>
          runs.length === 0 ? (
            <Empty
              icon={Workflow}
              title={search || chosen ? "No run matches" : status ? `No ${status} runs` : "No runs yet"}
            >
              A run is one pass through a flow. It waits whenever it needs a person, and goes on once they answer.
            </Empty>
          ) : (
            <ul className="card rows">
              {runs.map(({ id, flow, status, steps, questions, createdAt }) => (
                <li key={id}>
                  <Link to={`runs/${id}`} className="run-row">
                    <span className="grow">
                      <b>{flow}</b> {steps.length > 0 && `at ${[...new Set(steps.map(({ step }) => step))].join(", ")}`}
                      <small>
                        <code>{id}</code> {questions[0] && `· ${oneLine(questions[0].message, 100)}`}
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
