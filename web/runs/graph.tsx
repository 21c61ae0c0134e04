import dagre from "@dagrejs/dagre";
import { type ReactNode, useId, useMemo } from "react";
import { oneLine } from "../../src/base/printable.js";
import type { FlowGraph, HistoryEntry, Run } from "../base/records.js";
import { labelOf } from "../base/words.js";
import { keyed, Scroller } from "../ui/bits.js";
import { RUN_TONES } from "./run-status.js";

const LONGEST_LABEL = 28;
const CHARACTER_WIDTH = 7.5;
const LOOP_WIDTH = 24;
const TYPES = { start: "Start", step: "Step", router: "Router", gate: "Asks a person" };

type Point = { x: number; y: number };
type Box = Point & { width: number; height: number; text: string };

type Route = Box & { points: Point[] };

interface Layout {
  width: number;
  height: number;
  boxes: Array<FlowGraph["nodes"][number] & { box: Box }>;
  routes: Route[];
}

/** Long names lose their middle, unless that is all that tells them apart. */
function shortened(name: string, all: readonly string[]): string {
  const cut = (text: string): string => {
    const letters = [...oneLine(text, 200)];
    const half = LONGEST_LABEL / 2;
    return letters.length > LONGEST_LABEL
      ? `${letters.slice(0, half).join("")}…${letters.slice(1 - half).join("")}`
      : letters.join("");
  };
  return all.some((other) => other !== name && cut(other) === cut(name)) ? oneLine(name, 200) : cut(name);
}

function boxFor(text: string, height: number, padding: number, least: number): Box {
  return { x: 0, y: 0, text, height, width: Math.max(least, text.length * CHARACTER_WIDTH + padding) };
}

function layOut({ nodes, edges }: FlowGraph): Layout {
  const layout = new dagre.graphlib.Graph({ multigraph: true });
  layout.setGraph({ nodesep: 24, edgesep: 32, ranksep: 32, marginx: 8, marginy: 8 });
  const keys = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  const boxes = nodes.map((node) => ({ ...node, box: boxFor(shortened(node.id, [...keys.keys()]), 50, 32, 124) }));
  for (const { id, box } of boxes) layout.setNode(keys.get(id) ?? "", box);
  const routes = edges.flatMap((edge, index) => {
    const [from, to] = [keys.get(edge.from), keys.get(edge.to)];
    if (!from || !to) return [];
    const route = {
      ...boxFor(oneLine(edge.label ?? "", LONGEST_LABEL), edge.label ? 18 : 0, 0, 0),
      labelpos: "c",
      points: [],
    };
    layout.setEdge(from, to, route, String(index));
    return [{ route, loopsOn: from === to ? boxes.find(({ id }) => id === edge.from)?.box : undefined }];
  });
  if (nodes.length > 0) dagre.layout(layout);
  const { width = 0, height = 0 } = layout.graph() as Partial<Box>;
  return {
    width,
    height,
    boxes,
    routes: routes.map(({ route, loopsOn }) => (loopsOn ? asLoop(route, loopsOn) : route)),
  };
}

/** The layout leaves room for an edge from a step to itself, but its points do not make a loop. */
function asLoop(route: Route, { x, y, width }: Box): Route {
  const side = x + width / 2;
  const corners = [
    [0, -12],
    [LOOP_WIDTH, -12],
    [LOOP_WIDTH, 12],
    [0, 12],
  ] as const;
  const points = corners.map(([right, down]) => ({ x: side + right, y: y + down }));
  return { ...route, points, x: side + LOOP_WIDTH + route.width / 2 + 2, y };
}

/** Each inner point pulls the line toward it, as the control of a curve. */
function pathThrough(points: readonly Point[]): string {
  const curves = points.slice(1, -1).map(({ x, y }, index) => {
    const next = points[index + 2] as Point;
    const share = index + 3 === points.length ? 1 : 0.5;
    return `Q${x} ${y} ${x + (next.x - x) * share} ${y + (next.y - y) * share}`;
  });
  return `M${points[0]?.x} ${points[0]?.y}${curves.join("")}`;
}

interface GraphProps {
  graph: FlowGraph;
  run: Run;
  history: readonly HistoryEntry[];
}

export function Graph({ graph, run, history }: GraphProps): ReactNode {
  const { width, height, boxes, routes } = useMemo(() => layOut(graph), [graph]);
  const arrow = useId();
  // A step that began and never ended was cut off by the cancellation.
  const reached = history.flatMap(({ type, runId, step }): Array<readonly [string | null, Run["status"]]> => {
    if (runId !== run.id) return [];
    if (/^step\.(completed|reviewed)$/.test(type)) return [[step, "completed"] as const];
    const hasBegun = /^(step\.|question\.asked)/.test(type);
    return hasBegun && run.status === "cancelled" ? [[step, "cancelled"] as const] : [];
  });
  const statuses = new Map<string | null, Run["status"]>([
    ...reached,
    ...run.steps.map(({ step, status }) => [step, status] as const),
  ]);
  const summary = boxes.map(({ id }) => `${id}: ${statuses.get(id) ?? "not reached"}`).join(", ");
  return (
    <Scroller>
      <svg
        className="graph"
        role="img"
        aria-label={summary}
        viewBox={`0 0 ${width} ${height}`}
        style={{ maxWidth: width, minWidth: width * 0.7 }}
      >
        <marker id={arrow} viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
          <path d="M0 0L8 4L0 8z" />
        </marker>
        {keyed(routes).map(([key, { points, text, x, y }]) => (
          <g key={key} className="edge">
            <path d={pathThrough(points)} markerEnd={`url(#${arrow})`} />
            {text && (
              <text x={x} y={y + 4}>
                {text}
              </text>
            )}
          </g>
        ))}
        {boxes.map(({ id, type, description, box }) => {
          const status = statuses.get(id);
          return (
            <g
              key={id}
              className={`node ${status ? `${status} tone-${RUN_TONES[status]}` : ""}`}
              transform={`translate(${box.x} ${box.y})`}
            >
              <title>{description ? `${id}: ${description}` : id}</title>
              <rect x={-box.width / 2} y={-box.height / 2} width={box.width} height={box.height} rx={10} />
              <text y={-3}>{box.text}</text>
              <text y={14}>{status ? labelOf(status) : TYPES[type]}</text>
            </g>
          );
        })}
      </svg>
    </Scroller>
  );
}
