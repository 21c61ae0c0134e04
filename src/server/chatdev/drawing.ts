import { isMapping, type Mapping } from "../../base/options.js";
import { mapScalars } from "../../documents/document.js";
import type { Snapshot } from "../../formats/files/flow-files.js";
import type { Program } from "../../runs/program.js";

/** About the size at which ChatDev's front end draws a node, in pixels. */
const NODE = { padding: 60, letter: 8, height: 90 };
const SECRET_MARKER = /\0[^\0]*\0/g;

/** The workflow as it is stored with a run: with no comments or literal secrets, and its `${NAME}` references not filled in. */
export async function definitionOf({ source }: Program, file: string): Promise<string> {
  const { stringify } = await import("yaml");
  const { files } = (source?.snapshot ?? {}) as unknown as { files?: Snapshot };
  const root = files?.[`./${file}`]?.value;
  const { vars: _vars, ...shown }: Mapping = isMapping(root) ? root : {};
  return stringify(
    mapScalars(shown, (value) => (typeof value === "string" ? value.replace(SECRET_MARKER, "***") : value)),
  );
}

/** The places of the nodes, in the form in which Vue Flow saves a graph. The page fills in the rest from the YAML. */
export async function layoutOf(program: Program): Promise<unknown> {
  const { default: dagre } = await import("@dagrejs/dagre");
  const { nodes, edges } = program.graph();
  // The layout keeps its nodes in a plain object, so it is given numbers and not the author's names.
  const keyOf = (id: string): string => `n${nodes.findIndex((node) => node.id === id)}`;
  const layout = new dagre.graphlib.Graph().setGraph({ rankdir: "LR" });
  for (const { id } of nodes)
    layout.setNode(keyOf(id), { width: NODE.padding + NODE.letter * id.length, height: NODE.height });
  for (const { from, to } of edges) layout.setEdge(keyOf(from), keyOf(to), {});
  dagre.layout(layout);
  return {
    nodes: nodes.map(({ id, description }) => {
      const { x, y, width } = layout.node(keyOf(id));
      return {
        id,
        type: "workflow-node",
        label: id,
        position: { x: x - width / 2, y },
        data: { id, type: description },
      };
    }),
    edges: edges.map(({ from, to }) => ({
      id: `${from}-${to}`,
      source: from,
      target: to,
      type: "workflow-edge",
      data: { from, to },
    })),
  };
}
