import { ChartColumn, Download } from "lucide-react";
import type { ReactNode } from "react";
import { withParams } from "../base/api.js";
import { useSnapshot } from "../base/queries.js";
import type { Figures, Stats } from "../base/records.js";
import { setParams, usePlace } from "../base/router.js";
import { useNames } from "../base/session.js";
import { capitalised, counted, listed, percent, spanOf } from "../base/words.js";
import { Card, keyed, Notice, Table, Tabs } from "../ui/bits.js";
import { Page } from "../ui/page.js";
import { Empty, Loaded } from "../ui/states.js";
import { AutopilotCard } from "./autopilot-card.js";
import { type Column, ColumnChart } from "./column-chart.js";

const PERIODS = { "24h": "24 hours", "7d": "7 days", "30d": "30 days", "90d": "90 days" };
const FEWEST_COLUMNS = 14;
const READ_EVERY_MS = 60_000;

export function StatsPage(): ReactNode {
  const { since = "30d" } = usePlace().params;
  const query = useSnapshot<Stats>(withParams("stats", { since }), { refetchInterval: READ_EVERY_MS });
  const tools = (
    <>
      <Tabs label="Period" value={since} options={PERIODS} onChange={(value) => setParams({ since: value })} />
      <a className="button" href="v1/audit?format=csv" download>
        <Download /> Audit log
      </a>
    </>
  );
  return (
    <Page title="Statistics" lead="How much people are asked, and how quickly they answer." tools={query.data && tools}>
      <Loaded query={query}>
        {(stats) => (
          <>
            <Totals stats={stats} />
            {stats.total.questions + stats.total.solvedAlone === 0 ? (
              <Empty icon={ChartColumn} title="Nothing was asked in this period">
                Charts appear with the first question.
              </Empty>
            ) : (
              <Charts stats={stats} />
            )}
            <AutopilotCard />
            <Findings stats={stats} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Totals({ stats: { total, backlog } }: { stats: Stats }): ReactNode {
  const totals = [
    [
      "Open now",
      backlog.open.toLocaleString("en"),
      backlog.oldest ? `Oldest: ${spanOf(backlog.oldest.ageMs)}` : "No backlog",
    ],
    [
      "Median time to answer",
      spanOf(total.timeToAnswer?.medianMs),
      `90th percentile: ${spanOf(total.timeToAnswer?.p90Ms)}`,
    ],
    [
      "Put to a person",
      percent(total.interventionRate),
      `${(total.questions - total.interruptionsSaved).toLocaleString("en")} of ${(total.questions + total.solvedAlone).toLocaleString("en")}, and ${total.expired} expired`,
    ],
    ["Changed by review", percent(total.changeRate), `${total.changed} edited or refused`],
  ];
  return (
    <dl className="totals">
      {totals.map(([name, value, note]) => (
        <div key={name} className="card">
          <dt>{name}</dt>
          <dd>
            <b>{value}</b> <small>{note}</small>
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Charts({ stats: { timeline, interval } }: { stats: Stats }): ReactNode {
  const style =
    interval === "hour"
      ? ({ weekday: "short", hour: "numeric" } as const)
      : ({ day: "numeric", month: "short", timeZone: "UTC" } as const);
  const firstUsed = timeline.findIndex(({ questions, solvedAlone }) => questions + solvedAlone > 0);
  const shown = timeline.slice(Math.max(0, Math.min(firstUsed, timeline.length - FEWEST_COLUMNS)));
  const columns = (pick: (figures: Figures) => Array<number | null>): Column[] =>
    shown.map((entry) => ({ label: new Date(entry.start).toLocaleString(undefined, style), values: pick(entry) }));
  return (
    <>
      <Card title={`Questions by ${interval}${interval === "hour" ? "" : ", in UTC"}`}>
        <ColumnChart
          series={["Decided by people", "By autopilot, a rule or a grant", "Expired or withdrawn", "Still open"]}
          columns={columns((at) => [at.byPeople, at.interruptionsSaved, at.expired + at.withdrawn, at.open])}
          format={(value) => (value ?? 0).toLocaleString("en")}
        />
      </Card>
      <div className="columns">
        <Card title="Share put to a person">
          <ColumnChart series={["Share"]} columns={columns((at) => [at.interventionRate])} format={percent} />
        </Card>
        <Card title="Median time to answer">
          <ColumnChart
            series={["Median"]}
            columns={columns((at) => [at.timeToAnswer?.medianMs ?? null])}
            format={spanOf}
          />
        </Card>
      </div>
    </>
  );
}

function Findings({ stats: { alwaysApproved, skillGaps, byKind, byPerson } }: { stats: Stats }): ReactNode {
  const nameOf = useNames();
  return (
    <>
      {alwaysApproved.map(({ kind, approvals, changeRateBelow }) => (
        <Notice key={kind} tone="accent">
          <b>{kind}</b> was approved unchanged all {approvals} times, so a review changes under{" "}
          {percent(changeRateBelow)}. It may suit autopilot.
        </Notice>
      ))}
      {skillGaps.map(({ skill, questions, coveredBy, couldGrow }) => (
        <Notice key={skill} tone="warn">
          <b>{skill}</b> came up in {counted(questions, "question")}, and is covered by{" "}
          {coveredBy.length > 0 ? `only ${listed(coveredBy.map(nameOf))}` : "nobody"}.
          {couldGrow.length > 0 &&
            ` ${capitalised(listed(couldGrow.map(({ person }) => nameOf(person))))} could grow into it.`}
        </Notice>
      ))}
      <Breakdown by="Kind" rows={byKind.map((row) => [row.kind ?? "No kind", row])} />
      <Breakdown by="Person" rows={byPerson.map((row) => [capitalised(nameOf(row.person)), row])} />
    </>
  );
}

function Breakdown({ by, rows }: { by: string; rows: Array<[string, Figures]> }): ReactNode {
  if (rows.length === 0) return null;
  return (
    <Card title={`By ${by.toLowerCase()}`}>
      <Table head={[by, "Questions", "Open", "Expired", "Changed", "Median time"]}>
        {keyed(rows).map(([key, [name, { questions, open, expired, changeRate, timeToAnswer }]]) => (
          <tr key={key}>
            <td>{name}</td>
            <td>{questions}</td>
            <td>{open}</td>
            <td>{expired}</td>
            <td>{percent(changeRate)}</td>
            <td>{spanOf(timeToAnswer?.medianMs)}</td>
          </tr>
        ))}
      </Table>
    </Card>
  );
}
