// Prints results as the Markdown tables of docs/performance.md, in that page's order.
import { BARE, type Comparison, FULL } from "./cycle/compare.js";
import type { Spread } from "./figures.js";
import { type Networked, PROCESSES } from "./networked/networked.js";

type Figures = Record<string, number>;

export interface Results {
  machine: string;
  sqlite?: Comparison;
  postgres?: Comparison;
  networked?: Networked;
  waiting?: Record<string, Figures>;
  reviseLoop?: Figures;
  rules?: Record<string, number | { share: number }>;
  startUp?: Figures;
  hook?: Figures;
}

const NAMES: Record<string, string> = {
  [FULL]: "Handraise, full cycle",
  [BARE]: "Handraise, bare cycle",
  langgraph: "LangGraph.js",
  dbos: "DBOS",
  floor: "The raw database",
};

export function tablesOf({
  machine,
  sqlite,
  postgres,
  networked,
  waiting,
  reviseLoop,
  rules,
  startUp,
  hook,
}: Results): string {
  const tables = [
    sqlite && cycleTable("SQLite", sqlite),
    postgres && cycleTable("PostgreSQL", postgres),
    networked && networkedTables(networked),
    waiting && waitingTable(waiting),
    reviseLoop && reviseTable(reviseLoop),
    rules && rulesTable(rules),
    startUp && startUpTable(startUp),
    hook && hookTable(hook),
  ];
  return [machine, ...tables].filter(Boolean).join("\n\n");
}

function table(head: string[], ...rows: string[][]): string {
  const line = (cells: string[]): string => `|${cells.map((cell) => (cell ? ` ${cell} ` : " ")).join("|")}|`;
  return [line(head), `|---|${"--:|".repeat(head.length - 1)}`, ...rows.map(line)].join("\n");
}

function figure(value: number = Number.NaN, digits: number = 3): string {
  return value.toLocaleString("en-US", { maximumSignificantDigits: digits });
}

function spread({ median, min, max }: Spread): string {
  return `${figure(median)} (${figure(min)}–${figure(max)})`;
}

function ratio(value: number): string {
  return `**${value.toFixed(1)}**`;
}

function cycleTable(store: string, result: Comparison): string {
  const systems = Object.entries(result.cyclesPerSecond);
  return table(
    [store, "One at a time", "50 in flight"],
    ...systems.map(([name, rates]) => [NAMES[name] ?? name, spread(rates.sequential), spread(rates.concurrent)]),
    ["**Cost of a full cycle, in bare ones**", "", ratio(result.fullCycleCost)],
    ["**Bare cycle over the fastest peer**", ratio(result.sequentialRatio), ratio(result.concurrentRatio)],
  );
}

function networkedTables(result: Networked): string {
  const overDbos: Figures = { [FULL]: result.fullRatio, [BARE]: result.bareRatio };
  const scaleOut: Figures = { [FULL]: result.fullScaleOut, [BARE]: result.bareScaleOut };
  const line = `Round trip ${figure(result.roundTripMs, 2)} ms, commit ${figure(result.commitMs, 2)} ms`;
  const inOne = Object.entries(result.cyclesPerSecond).map(([name, { concurrent }]) => [
    NAMES[name] ?? name,
    spread(concurrent),
    overDbos[name] === undefined ? "" : ratio(overDbos[name]),
  ]);
  const inMany = Object.entries(result.byProcesses).map(([name, { one, many, busy }]) => [
    NAMES[name] ?? name,
    spread(one),
    spread(many),
    ratio(scaleOut[name] ?? Number.NaN),
    `${Math.round(100 * busy)}%`,
  ]);
  return [
    table([line, "50 in flight", "Over DBOS"], ...inOne),
    table(["One cycle in each process", "1 process", `${PROCESSES} processes`, "Ratio", "Cores in use"], ...inMany),
  ].join("\n\n");
}

function waitingTable({ ratio: _ratio, ...byCount }: Record<string, Figures>): string {
  const row = (title: string, name: string, unit: string, digits: number = 2, per: number = 1): string[] => [
    title,
    ...Object.values(byCount).map((figures) => figure((figures[name] ?? Number.NaN) / per, digits) + unit),
  ];
  return table(
    ["Waiting runs", ...Object.keys(byCount).map((count) => figure(Number(count)))],
    row("Opening the store", "startUpMs", " ms"),
    row("The first 50 questions", "firstPageMs", " ms"),
    row("From an answer to the run's end", "resumeMs", " ms"),
    row("Memory, with the TypeScript loader", "memoryMb", " MB", 3),
    row("Idle processor use", "idleCpuPercent", "%", 1),
    row("Disk for each run", "bytesPerRun", " KB", 2, 1000),
  );
}

function reviseTable({ megabytes, firstRoundsMs, lastRoundsMs }: Figures): string {
  return table(
    ["200 rounds", "Median of five loops"],
    ["Growth of the SQLite file", `${figure(megabytes)} MB`],
    ["A round among the first 20", `${figure(firstRoundsMs, 2)} ms`],
    ["A round among the last 20", `${figure(lastRoundsMs, 2)} ms`],
  );
}

function rulesTable(results: NonNullable<Results["rules"]>): string {
  const inWords = (name: string): string =>
    name.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`).replace(/^./, (letter) => letter.toUpperCase());
  const rows = Object.entries(results).flatMap(([name, result]) =>
    typeof result === "number" ? [] : [[inWords(name), `${(100 * result.share).toFixed(1)}%`]],
  );
  return table(["1,000 rules", "Added to a cycle"], ...rows);
}

function startUpTable({
  nodeMs,
  langgraphMs,
  openMs,
  questionsMs,
  openRatio = 0,
  questionsRatio = 0,
}: Figures): string {
  return table(
    ["Process", "Time", "Of LangGraph.js's"],
    ["Node alone", `${figure(nodeMs)} ms`, ""],
    ['`import "@langchain/langgraph"`', `${figure(langgraphMs)} ms`, ""],
    ['`import "handraise"`, then open and close a store', `${figure(openMs)} ms`, `${Math.round(100 * openRatio)}%`],
    ["`handraise questions`", `${figure(questionsMs)} ms`, `${Math.round(100 * questionsRatio)}%`],
  );
}

function hookTable({ nodeMs = 0, ...times }: Figures): string {
  const row = (name: string, ms = 0): string[] => [name, `${figure(ms)} ms`, figure(ms / nodeMs, 2)];
  return table(
    ["Process", "Processor time", "Times Node's"],
    row("Node alone", nodeMs),
    row("Through a server", times.serverMs),
    row("On a SQLite store, by a `command` rule", times.storeMs),
    row("The same, by the starter rules, which have a `when`", times.starterMs),
  );
}
