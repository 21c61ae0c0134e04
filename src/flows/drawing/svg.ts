import dagre from "@dagrejs/dagre";
import { html } from "hono/html";
import { oneLine } from "../../base/printable.js";
import type { FlowGraph } from "../../runs/program.js";

type GraphNode = FlowGraph["nodes"][number];
type GraphEdge = FlowGraph["edges"][number];

interface Point {
  x: number;
  y: number;
}
interface Box extends Point {
  width: number;
  height: number;
}

const LONGEST_LABEL = 40;
const LONGEST_TOOLTIP = 400;
/** The font is monospaced, so that text can be measured without a browser. */
const COLUMN_WIDTH = 7.9;
const NODE_HEIGHT = 40;
const LABEL_HEIGHT = 18;
const CORNER = 14;
const INK = "#334155";
const FILLS: Readonly<Record<GraphNode["type"], string>> = {
  start: "#dcfce7",
  step: "#f1f5f9",
  router: "#dbeafe",
  gate: "#fef3c7",
};

/** A picture that needs no script, font or style sheet from outside. */
export function toSvg({ nodes, edges }: FlowGraph, title: string): string {
  const layout = new dagre.graphlib.Graph({ multigraph: true });
  layout.setGraph({ nodesep: 36, ranksep: 44, marginx: 20, marginy: 20 });
  // The layout keeps its nodes in a plain object, so it is given numbers and not the author's names.
  const ids = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  const boxes = nodes.map((node) => {
    const box: Box = { x: 0, y: 0, width: widthOf(node.id) + 3 * CORNER, height: NODE_HEIGHT };
    layout.setNode(ids.get(node.id) ?? "", box);
    return { node, box };
  });
  const routes = edges.flatMap((edge, index) => {
    const [from, to] = [ids.get(edge.from), ids.get(edge.to)];
    if (from === undefined || to === undefined) return [];
    const size = edge.label ? { width: widthOf(edge.label) + 8, height: LABEL_HEIGHT } : { width: 0, height: 0 };
    const route = { x: 0, y: 0, ...size, labelpos: "c", points: [] as Point[] };
    layout.setEdge(from, to, route, String(index));
    return [{ edge, route }];
  });
  if (nodes.length > 0) dagre.layout(layout);
  for (const { edge, route } of routes) {
    const own = boxes.find(({ node }) => node.id === edge.from && node.id === edge.to);
    if (own) route.points = loopOf(own.box, route);
  }
  const { width = 0, height = 0 } = layout.graph() as Partial<Box>;
  const size = `width="${Math.ceil(width)}" height="${Math.ceil(height)}"`;
  return `${[
    `<svg xmlns="http://www.w3.org/2000/svg" role="img" ${size} viewBox="0 0 ${Math.ceil(width)} ${Math.ceil(height)}" font-family="ui-monospace, Menlo, Consolas, monospace" font-size="13" text-anchor="middle">`,
    `<title>${escaped(title, LONGEST_TOOLTIP)}</title>`,
    `<defs><marker id="arrow" viewBox="0 0 10 10" refX="10" refY="5" markerUnits="userSpaceOnUse" markerWidth="10" markerHeight="10" orient="auto"><path d="M0 0L10 5L0 10z" fill="${INK}"/></marker></defs>`,
    `<rect ${size} fill="#fff"/>`,
    ...routes.map(({ edge, route }) => drawEdge(edge, route)),
    ...boxes.map(({ node, box }) => drawNode(node, box)),
    "</svg>",
  ].join("\n")}\n`;
}

/** The layout makes room for an edge from a step to itself, but its points do not touch the step. */
function loopOf(box: Box, label: Box): Point[] {
  const [side, turn] = [box.x + (box.width - CORNER) / 2, label.x - label.width / 2 - 2];
  const [top, bottom] = [box.y - box.height / 4, box.y + box.height / 4];
  return [
    { x: side, y: top },
    { x: turn, y: top },
    { x: turn, y: bottom },
    { x: side, y: bottom },
  ];
}

function drawNode({ id, type, description }: GraphNode, box: Box): string {
  const [left, right] = [box.x - box.width / 2, box.x + box.width / 2];
  const [top, bottom] = [box.y - box.height / 2, box.y + box.height / 2];
  const paint = `fill="${FILLS[type]}" stroke="${INK}"`;
  const corners = [
    left,
    box.y,
    left + CORNER,
    top,
    right - CORNER,
    top,
    right,
    box.y,
    right - CORNER,
    bottom,
    left + CORNER,
    bottom,
  ];
  const shape =
    type === "gate" || type === "router"
      ? `<polygon points="${corners.map(round).join(" ")}" ${paint} stroke-width="${type === "gate" ? 2 : 1}"/>`
      : `<rect ${bounds(box)} rx="${type === "start" ? NODE_HEIGHT / 2 : 4}" ${paint}/>`;
  const tooltip = escaped(`${id} (${type})${description ? `: ${description}` : ""}`, LONGEST_TOOLTIP);
  return `<g class="${type}"><title>${tooltip}</title>${shape}${caption(id, box)}</g>`;
}

function drawEdge({ label, join }: GraphEdge, route: Box & { points: Point[] }): string {
  const line = `<path d="${curve(route.points)}" fill="none" stroke="${INK}" stroke-width="${join ? 3 : 1.2}" marker-end="url(#arrow)"/>`;
  return `<g class="edge">${line}${label ? `<rect ${bounds(route)} fill="#fff"/>${caption(label, route)}` : ""}</g>`;
}

/** Rounds each bend, from the middle of one stretch to the middle of the next. */
function curve(points: readonly Point[]): string {
  const at = ({ x, y }: Point): string => `${round(x)} ${round(y)}`;
  const middle = (a: Point, b: Point): string => at({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });
  const stretches = points.map((point, index) => {
    const [previous, next] = [points[index - 1], points[index + 1]];
    if (!previous || !next) return `${previous ? "L" : "M"}${at(point)}`;
    return `L${middle(previous, point)}Q${at(point)} ${middle(point, next)}`;
  });
  return stretches.join("");
}

function caption(text: string, { x, y }: Point): string {
  return `<text x="${round(x)}" y="${round(y + 4.5)}" fill="#0f172a">${escaped(text, LONGEST_LABEL)}</text>`;
}

function bounds({ x, y, width, height }: Box): string {
  return `x="${round(x - width / 2)}" y="${round(y - height / 2)}" width="${round(width)}" height="${height}"`;
}

/** East Asian characters and emoji take two columns. */
function widthOf(text: string): number {
  const characters = [...oneLine(text, LONGEST_LABEL)];
  return COLUMN_WIDTH * characters.reduce((sum, each) => sum + ((each.codePointAt(0) ?? 0) >= 0x2e80 ? 2 : 1), 0);
}

function escaped(text: string, width: number): string {
  return String(html`${oneLine(text, width).replace(/[\ufffe\uffff]/g, "\ufffd")}`);
}

function round(value: number): number {
  return Math.round(value * 10) / 10;
}
