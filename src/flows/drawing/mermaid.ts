import { oneLine } from "../../base/printable.js";
import type { FlowGraph } from "../../runs/program.js";

type NodeType = FlowGraph["nodes"][number]["type"];

const SHAPES: Readonly<Record<NodeType, readonly [open: string, close: string]>> = {
  start: ["([", "])"],
  step: ["[", "]"],
  router: ["{", "}"],
  gate: ["{{", "}}"],
};
const LONGEST_LABEL = 80;

/** Nodes get ids of our own, because Mermaid takes a step named `end` or `class` for a keyword. */
export function toMermaid({ nodes, edges }: FlowGraph): string {
  const ids = new Map(nodes.map(({ id }, index) => [id, `n${index + 1}`]));
  const lines = nodes.map(({ id, type }) => `${ids.get(id)}${SHAPES[type][0]}${quoted(id)}${SHAPES[type][1]}`);
  for (const { from, to, label, join } of edges) {
    if (!ids.has(from) || !ids.has(to)) continue;
    lines.push(`${ids.get(from)} ${join ? "==>" : "-->"}${label ? `|${quoted(label)}|` : ""} ${ids.get(to)}`);
  }
  return `flowchart TD\n${lines.map((line) => `  ${line}\n`).join("")}`;
}

function quoted(text: string): string {
  const safe = oneLine(text, LONGEST_LABEL).replace(/["#&<>`|%$]/g, (character) => `#${character.charCodeAt(0)};`);
  return `"${safe || " "}"`;
}
