import { HandraiseError } from "../../../base/errors.js";
import { type FileRef, type Message, TASK, textOf } from "../message.js";
import type { Graph } from "../workflow/model.js";
import { type Call, type Cursor, type Firing, type LayerWalk, pack, type SchedulerState, unpack } from "./cursor.js";
import { GraphState } from "./graph-state.js";
import { splitMessages } from "./split.js";
import type { Task, TaskResult } from "./task.js";
import { type LayerItem, layersOf } from "./topology.js";

const MOST_PASSES = 100;

export interface FinishedTask {
  ticket: number;
  result: TaskResult;
}

export interface Transition {
  cursor: Cursor;
  /** Each with the id of its node. */
  tasks: { id: string; task: Task }[];
  /** The final text, once the workflow has ended. */
  output?: string;
}

/** One running copy of a graph. `path` lists the subgraph nodes that lead to it from the top. */
interface GraphInstance {
  state: GraphState;
  path: number[];
}

const layerCache = new WeakMap<Graph, Map<string, LayerItem[][]>>();

export function begin(graph: Graph, task: string, files?: FileRef[]): Transition {
  const root = GraphState.create(graph, 0, [{ role: "user", text: task, source: TASK, ...(files && { files }) }]);
  return new TransitionBuilder({ tickets: 0, root }, undefined).build(graph);
}

/** Pure: the same cursor and finished task always give the same move. Throws where the run must fail. */
export function advance(graph: Graph, cursor: Cursor, finished: FinishedTask): Transition {
  return new TransitionBuilder(unpack(cursor), finished).build(graph);
}

/**
 * Works out one transition. Each `advance` method moves its part as far as it can, and returns whether that has ended.
 */
class TransitionBuilder {
  readonly #tasks: Transition["tasks"] = [];

  constructor(
    private readonly progress: SchedulerState,
    private readonly finished: FinishedTask | undefined,
  ) {}

  build(graph: Graph): Transition {
    const state = new GraphState(graph, this.progress.root);
    if (!this.#advanceWalk({ state, path: [] }, state.run.scope))
      return { cursor: pack(this.progress), tasks: this.#tasks };
    const last = state.result().at(-1);
    return { cursor: { texts: [], progress: null }, tasks: [], output: last ? textOf(last) : "" };
  }

  #advanceWalk(instance: GraphInstance, scope: LayerWalk): boolean {
    const { state } = instance;
    const { cycle } = scope;
    for (;;) {
      scope.active = scope.active.filter(
        (part) => !("node" in part ? this.#advanceFiring(instance, part) : this.#advanceWalk(instance, part)),
      );
      if (scope.active.length > 0) return false;
      if (
        cycle &&
        state.triggeredEdges().some(({ from, to }) => cycle.members.includes(from) && !cycle.members.includes(to))
      ) {
        state.clearTriggers(cycle.members);
        return true;
      }
      const layer = layersIn(state.graph, cycle)[scope.nextLayer++];
      if (layer) {
        scope.active = layer.flatMap(
          (unit) => (Array.isArray(unit) ? enterCycle(state, unit) : fire(state, unit)) ?? [],
        );
        continue;
      }
      if (!cycle || !state.isTriggered(cycle.entry)) return true;
      if (++cycle.pass > MOST_PASSES) {
        const advice = "Check the conditions that should end it, or bound it with a loop_counter node.";
        const message = `The cycle at "${state.node(cycle.entry).id}" made ${MOST_PASSES} passes without ending. ${advice}`;
        throw new HandraiseError("loop_limit", message);
      }
      scope.nextLayer = 0;
    }
  }

  #advanceFiring(instance: GraphInstance, firing: Firing): boolean {
    const { state } = instance;
    const node = state.node(firing.node);
    const isPlain = !node.dynamic && node.kind.type !== "subgraph";
    const result = this.#resultFor(firing.routing ?? (isPlain ? ticketOf(firing.running[0]) : undefined));
    if (result) {
      this.#saveNodeData(state, firing.node, result);
      state.endFiring(firing.node, result.outputs ?? firing.results.flat(), result);
      return true;
    }
    if (firing.routing !== undefined) return false;

    do {
      firing.running = firing.running.filter((call) => !this.#advanceCall(instance, firing, call));
      while (firing.running.length < (node.dynamic?.maxParallel ?? 1) && firing.waiting.length > 0) {
        const call = this.#startCall(instance, firing, isPlain ? "fire" : "call");
        if (!this.#advanceCall(instance, firing, call)) firing.running.push(call);
      }
      if (firing.running.length > 0) return false;
    } while (startNextRound(firing, node.dynamic?.groupSize ?? 1));

    const outputs = firing.results.flat();
    if (outputs.length > 0 && node.outgoing.length > 0) {
      firing.routing = this.#addTask(instance, firing.node, "route", outputs);
      return false;
    }
    state.endFiring(firing.node, outputs, {});
    return true;
  }

  #startCall(instance: GraphInstance, firing: Firing, mode: Task["mode"]): Call {
    const inputs = [...firing.shared, ...(firing.waiting.shift() ?? [])];
    const slot = firing.results.push([]) - 1;
    const { kind } = instance.state.node(firing.node);
    instance.state.nodeState(firing.node).count++;
    if (kind.type !== "subgraph") return { slot, ticket: this.#addTask(instance, firing.node, mode, inputs) };
    const task: Message[] = inputs.length > 0 ? inputs : [{ role: "user", text: "", source: "SUBGRAPH" }];
    return { slot, subgraph: GraphState.create(kind.graph, ++this.progress.tickets, task) };
  }

  #advanceCall({ state, path }: GraphInstance, firing: Firing, call: Call): boolean {
    const { id, kind } = state.node(firing.node);
    if ("subgraph" in call && kind.type === "subgraph") {
      const inner = new GraphState(kind.graph, call.subgraph);
      if (!this.#advanceWalk({ state: inner, path: [...path, firing.node] }, call.subgraph.scope)) return false;
      const outputs = inner.result();
      firing.results[call.slot] = outputs.length > 0 ? outputs : [{ role: "assistant", text: "", source: id }];
      return true;
    }
    const result = this.#resultFor(ticketOf(call));
    if (!result) return false;
    this.#saveNodeData(state, firing.node, result);
    firing.results[call.slot] = result.outputs ?? [];
    return true;
  }

  #addTask({ state, path }: GraphInstance, node: number, mode: Task["mode"], inputs: Message[]): number {
    const ticket = ++this.progress.tickets;
    const { count, timer } = state.nodeState(node);
    const memory = mode === "route" ? undefined : state.memoryOf(node);
    const optional = { ...(timer && { timer }), ...(memory && { memory }) };
    const task = { ticket, path: [...path, node], copy: state.run.copy, mode, inputs, count, ...optional };
    this.#tasks.push({ id: state.node(node).id, task });
    return ticket;
  }

  #resultFor(ticket: number | undefined): TaskResult | undefined {
    return ticket !== undefined && ticket === this.finished?.ticket ? this.finished.result : undefined;
  }

  #saveNodeData(state: GraphState, node: number, { timer, remembered = [] }: TaskResult): void {
    if (timer) state.nodeState(node).timer = timer;
    for (const { store, item } of remembered) state.remember(store, item);
  }
}

function ticketOf(call: Call | undefined): number | undefined {
  return call && "ticket" in call ? call.ticket : undefined;
}

/**
 * A cycle's layers follow its triggering edges, cut at the entry. They are the same in every pass: a pass clears
 * every trigger but those into the entry.
 */
function layersIn(graph: Graph, cycle: LayerWalk["cycle"]): LayerItem[][] {
  const known = layerCache.get(graph) ?? new Map<string, LayerItem[][]>();
  layerCache.set(graph, known);
  const key = cycle ? `${cycle.entry}:${cycle.members}` : "";
  let layers = known.get(key);
  if (!layers) {
    const edges = cycle ? graph.edges.filter(({ trigger, to }) => trigger && to !== cycle.entry) : graph.edges;
    layers = layersOf(cycle?.members ?? [...graph.nodes.keys()], edges);
    known.set(key, layers);
  }
  return layers;
}

function enterCycle(state: GraphState, members: number[]): LayerWalk | undefined {
  const [entry, ...others] = members.filter((member) => state.isTriggered(member));
  if (entry === undefined) return undefined;
  if (others.length === 0) return { cycle: { members, entry, pass: 1 }, nextLayer: 0, active: [] };
  const ids = [entry, ...others].map((member) => `"${state.node(member).id}"`).join(" and ");
  const advice = 'Lead into it at one node, and set "trigger: false" on the other edges into it.';
  throw new HandraiseError("invalid_flow", `A cycle was entered at ${ids} at once. ${advice}`);
}

function fire(state: GraphState, node: number): Firing | undefined {
  if (!state.isTriggered(node)) return undefined;
  const inputs = state.beginFiring(node);
  const { dynamic } = state.node(node);
  const firing: Firing = { node, shared: [], waiting: [], running: [], results: [] };
  if (!dynamic) return { ...firing, waiting: [inputs] };
  const shared = inputs.filter((message) => !message.dynamic);
  const units = splitMessages(
    dynamic.split,
    inputs.filter((message) => message.dynamic),
  );
  if (units.length === 0) return { ...firing, waiting: shared.length > 0 ? [shared] : [] };
  if (dynamic.type === "map") return { ...firing, shared, waiting: inGroups(units, 1) };
  if (units.length === 1) return { ...firing, results: [units] };
  return { ...firing, shared, waiting: inGroups(units, dynamic.groupSize), reducing: units.length };
}

/** A tree goes on until one message is left, or until a round leaves no fewer than it began with. */
function startNextRound(firing: Firing, groupSize: number): boolean {
  if (firing.reducing === undefined) return false;
  const outputs = firing.results.flat().map((message): Message => ({ ...message, role: "user" }));
  const goesOn = outputs.length > 1 && outputs.length < firing.reducing;
  firing.shared = [];
  firing.waiting = goesOn ? inGroups(outputs, groupSize) : [];
  firing.results = goesOn ? [] : [outputs];
  firing.reducing = goesOn ? outputs.length : undefined;
  return goesOn;
}

function inGroups(messages: readonly Message[], size: number): Message[][] {
  return Array.from({ length: Math.ceil(messages.length / size) }, (_, at) =>
    messages.slice(at * size, (at + 1) * size),
  );
}
