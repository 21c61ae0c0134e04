import { formatDuration } from "../../base/duration.js";
import type { Figures, Stats, StatsFilter } from "../../stats/types.js";
import type { DefineCommand } from "../main.js";
import { table } from "../output.js";

const MOST_ROWS = 31;

const define: DefineCommand = (command, cli) => {
  command
    .description("show how often people are asked, how fast they answer, and where they are scarce")
    .option("--since <when>", "a duration such as 7d, or a date (default: 30d)")
    .option("--until <when>", "the same (default: now)")
    .option("--kind <kind>", "only this kind of question")
    .option("--interval <length>", "hour, day or week")
    .action(async (query: StatsFilter) => {
      const stats = await (await cli.openToRead()).stats(query);
      cli.out.print(stats, () => describe(stats));
    });
};
export default define;

function describe(stats: Stats): string {
  const { since, until, total, backlog, timeline, byKind, byPerson, alwaysApproved, skillGaps } = stats;
  const minute = (time: string): string => time.slice(0, 16).replace("T", " ");
  const { timeToAnswer } = total;
  const summary = [
    `From ${minute(since)} to ${minute(until)} UTC`,
    `Questions       ${total.questions}: ${total.byPeople} decided by people, ${total.interruptionsSaved} without a person, ${total.expired} expired, ${total.withdrawn} withdrawn, ${total.open} open`,
    `Saved           ${total.interruptionsSaved} interruptions: ${total.byRule} by rules, ${total.byGrant} by grants, ${total.byAutopilot} by autopilot`,
    `Solved alone    ${total.solvedAlone}`,
    `Intervention    ${percent(total.interventionRate)}`,
    `Time to answer  ${timeToAnswer ? `${formatDuration(timeToAnswer.medianMs)} median, ${formatDuration(timeToAnswer.p90Ms)} at the 90th percentile` : "-"}`,
    `Changed         ${percent(total.changeRate)} of reviews`,
    `Backlog         ${backlog.open} open, ${backlog.held} not sent to anyone yet${backlog.oldest ? `; the oldest is ${backlog.oldest.question}, ${formatDuration(backlog.oldest.ageMs)} old` : ""}`,
  ];
  const busy = timeline.filter(({ questions, solvedAlone }) => questions + solvedAlone > 0).slice(-MOST_ROWS);
  const stamps = alwaysApproved.map(
    ({ kind, approvals, changeRateBelow }) =>
      `  ${kind}: ${approvals} times, so it likely changes under ${Math.ceil(changeRateBelow * 100)}% of them`,
  );
  const gaps = skillGaps.flatMap(({ skill, questions, coveredBy, couldGrow }) => [
    `  ${skill}: ${questions} questions, covered by ${coveredBy.join(" and ") || "nobody"}`,
    ...couldGrow.map(({ person, reasons }) => `    ${person} could grow into it: ${reasons.join("; ")}`),
  ]);
  return [
    summary.join("\n"),
    breakdown(stats.interval.toUpperCase(), busy, ({ start }) =>
      stats.interval === "hour" ? minute(start) : start.slice(0, 10),
    ),
    breakdown("KIND", byKind, ({ kind }) => kind ?? "(none)"),
    breakdown("PERSON", byPerson, ({ person }) => person),
    stamps.length > 0 &&
      ["Always approved unchanged; consider a rule, autopilot, or removing the gate:", ...stamps].join("\n"),
    gaps.length > 0 && ["Skills in demand that few people cover:", ...gaps].join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function breakdown<Row extends Figures>(heading: string, rows: readonly Row[], nameOf: (row: Row) => string): string {
  if (rows.length === 0) return "";
  const cells = rows
    .slice(0, MOST_ROWS)
    .map((row) => [
      nameOf(row),
      String(row.questions),
      percent(row.interventionRate),
      row.timeToAnswer ? formatDuration(row.timeToAnswer.medianMs) : "-",
      percent(row.changeRate),
      String(row.expired),
      String(row.open),
    ]);
  const more = rows.length > MOST_ROWS ? `\nand ${rows.length - MOST_ROWS} more, which --json lists` : "";
  return table([heading, "QUESTIONS", "INTERVENTION", "MEDIAN", "CHANGED", "EXPIRED", "OPEN"], cells) + more;
}

function percent(share: number | null): string {
  return share === null ? "-" : `${Number((share * 100).toFixed(1))}%`;
}
