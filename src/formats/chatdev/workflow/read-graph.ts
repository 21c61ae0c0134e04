import { didYouMean } from "../../../base/suggest.js";
import { layersOf } from "../schedule/topology.js";
import type { Fields } from "./fields.js";
import type { Dynamic, Edge, Graph, Node } from "./model.js";
import type { ReadContext } from "./read-context.js";
import { readEdge } from "./read-edge.js";
import { readMemoryStore } from "./read-memory.js";
import { readNodeKind } from "./read-node.js";
import { readQuestion } from "./read-question.js";

const DEEPEST_SUBGRAPH = 100;

/** Finds the index of the node that `key` names, or reports that there is none. */
type FindNode = (fields: Fields, key: string, id: string) => number | undefined;

/** Reports every problem it finds. The graph it returns is only fit to run if there was none. */
export function readGraph(graph: Fields, context: ReadContext): Graph {
  const storeFields = graph.children("memory");
  const stores = storeFields.map((store) => readMemoryStore(store, context));
  const storeNames = stores.map(({ name }) => name);
  indexNames(storeNames, storeFields, "name");

  const nodeFields = graph.children("nodes");
  if (nodeFields.length === 0) graph.error("nodes", 'A graph needs at least one node under "nodes".');
  const nodes = nodeFields.map((node): Node => {
    if (node.has("dynamic"))
      node.warn("dynamic", 'On a node, "dynamic" has no effect. Put it on an edge into the node.');
    return {
      id: node.requiredText("id"),
      contextWindow: node.number("context_window", { whole: true, least: -1 }) ?? 0,
      kind: readNodeKind(node, storeNames, context, (config) => readSubgraph(config, context)),
      incoming: [],
      outgoing: [],
    };
  });
  const ids = nodes.map(({ id }) => id);
  const indexes = indexNames(ids, nodeFields, "id");
  const find: FindNode = (fields, key, id) => {
    if (indexes.has(id) || id === "") return indexes.get(id);
    return fields.error(key, `No node has the id "${id}".${didYouMean(id, ids) || ' Add it under "nodes".'}`);
  };

  const voting = graph.flag("is_majority_voting", false);
  const edgeFields = graph.children("edges");
  const written = readEdges(edgeFields, find, context);
  const edges = voting ? [] : connect(nodes, written);
  nodes.forEach(({ kind, outgoing }, index) => {
    if (kind.type !== "human") return;
    const conditions = outgoing.map((edge) => (edges[edge] as Edge).condition);
    kind.options = readQuestion((nodeFields[index] as Fields).child("config"), conditions);
  });
  const named = (key: string): number[] => [...new Set(graph.texts(key).flatMap((id) => find(graph, key, id) ?? []))];
  const [start, end] = [named("start"), named("end")];
  const basics = {
    description: graph.text("description"),
    instruction: graph.text("initial_instruction"),
    nodes,
    edges,
    stores,
    voting,
  };
  if (voting) return { ...basics, start: [...nodes.keys()], finals: [...nodes.keys()] };

  const sinks = [...nodes.keys()].filter((index) => nodes[index]?.outgoing.length === 0);
  if (graph.texts("end").length === 0 && sinks.length !== 1 && nodes.length > 0) {
    const count = sinks.length === 0 ? "every node has an edge out" : `${sinks.length} nodes have no edge out`;
    // ChatDev's editor writes `end: []`, which passes its check. A subgraph file is not checked at all.
    if (graph.has("end") || context.depth > 0) {
      const output = sinks.length === 0 ? "empty" : `that of "${ids[sinks[0] as number]}"`;
      graph.warn("end", `No node is named under "end" and ${count}, so the graph's output is ${output}.`);
    } else {
      graph.error("end", `The graph's output is unclear, since ${count}. Name the node that gives it under "end".`);
    }
  }
  checkCycleStarts(graph, nodes, edges, start);
  const finals = [...new Set([...end, ...sinks.slice(0, 1)])];
  return { ...basics, start: graph.texts("start").length > 0 ? start : impliedStart(graph, nodes), finals };
}

function readSubgraph(config: Fields, context: ReadContext): Graph | undefined {
  const depth = context.depth + 1;
  if (depth > DEEPEST_SUBGRAPH) return config.error([], `Subgraphs nest over the limit of ${DEEPEST_SUBGRAPH} levels.`);
  const type = config.requiredChoice("type", ["file", "config"]);
  if (type === "file") return context.subgraphFile(config.child("config"), depth);
  return type && readGraph(config.child("config"), { ...context, depth });
}

function indexNames(names: readonly string[], fields: readonly Fields[], key: string): Map<string, number> {
  const indexes = new Map<string, number>();
  names.forEach((name, index) => {
    if (indexes.has(name)) fields[index]?.error(key, `The ${key} "${name}" is used twice. Rename one.`);
    else if (name !== "") indexes.set(name, index);
  });
  return indexes;
}

/** A repeated pair takes the place of the earlier edge. */
function readEdges(list: readonly Fields[], find: FindNode, context: ReadContext): [Edge, Fields][] {
  const byPair = new Map<string, [Edge, Fields]>();
  for (const fields of list) {
    const [from, to] = ["from", "to"].map((key) => find(fields, key, fields.requiredText(key)));
    const edge = readEdge(fields, context.requirements);
    if (from === undefined || to === undefined) continue;
    if (byPair.has(`${from}>${to}`)) fields.warn([], "This edge replaces an earlier one between the same two nodes.");
    byPair.set(`${from}>${to}`, [{ from, to, ...edge }, fields]);
  }
  return [...byPair.values()];
}

function connect(nodes: readonly Node[], written: readonly [Edge, Fields][]): Edge[] {
  return written.map(([edge, fields], index) => {
    nodes[edge.from]?.outgoing.push(index);
    const target = nodes[edge.to] as Node;
    target.incoming.push(index);
    target.dynamic ??= edge.dynamic;
    if (edge.dynamic && target.dynamic && comparableForm(edge.dynamic) !== comparableForm(target.dynamic)) {
      const rule = "Give them the same type, split, max_parallel and group_size.";
      fields.error("dynamic", `The dynamic edges into "${target.id}" disagree. ${rule}`);
    }
    return edge;
  });
}

function comparableForm({ type, split, maxParallel, groupSize }: Dynamic): string {
  const rule = split.type === "regex" ? split.pattern.written : split.type === "json_path" && split.path;
  return JSON.stringify([type, split.type, rule, maxParallel, groupSize]);
}

function impliedStart(graph: Fields, nodes: readonly Node[]): number[] {
  const start = [...nodes.keys()].filter((index) => nodes[index]?.incoming.length === 0);
  const ids = start.map((index) => `"${nodes[index]?.id}"`).join(", ");
  if (start.length > 0) graph.warn("start", `There is no "start", which ChatDev refuses. The graph starts at ${ids}.`);
  else if (nodes.length > 0) graph.error("start", 'Every node has an edge in. Name the first one under "start".');
  return start;
}

function checkCycleStarts(graph: Fields, nodes: readonly Node[], edges: readonly Edge[], start: number[]): void {
  for (const unit of layersOf([...nodes.keys()], edges).flat()) {
    const ids = Array.isArray(unit) ? start.filter((node) => unit.includes(node)).map((node) => nodes[node]?.id) : [];
    if (ids.length > 1) graph.error("start", `"${ids.join('" and "')}" are in one cycle. Start at only one of them.`);
  }
}
