import { HandraiseError } from "../../../base/errors.js";
import { type FileRef, type Message, TASK, textOf } from "../message.js";
import type { Graph } from "../workflow/model.js";
import { type Call, type Cursor, type Firing, type Progress, pack, type Scope, unpack } from "./cursor.js";
import { Mailroom } from "./mailroom.js";
import { splitMessages } from "./split.js";
import type { Task, TaskResult } from "./task.js";
import { layersOf, type Unit } from "./topology.js";

const MOST_PASSES = 100;

export interface Finished {
  ticket: number;
  result: TaskResult;
}

export interface Move {
  cursor: Cursor;
  /** Each with the id of its node. */
  tasks: { id: string; task: Task }[];
  /** The final text, once the workflow has ended. */
  output?: string;
}

/** One copy of a graph, with the way to it from the workflow. */
interface Place {
  room: Mailroom;
  path: number[];
}

const layerCache = new WeakMap<Graph, Map<string, Unit[][]>>();

export function begin(graph: Graph, task: string, files?: FileRef[]): Move {
  const root = Mailroom.open(graph, 0, [{ role: "user", text: task, source: TASK, ...(files && { files }) }]);
  return new Turn({ tickets: 0, root }, undefined).play(graph);
}

/** Pure: the same cursor and finished task always give the same move. Throws where the run must fail. */
export function advance(graph: Graph, cursor: Cursor, finished: Finished): Move {
  return new Turn(unpack(cursor), finished).play(graph);
}

/** One walk over all that is under way. Each method moves its part as far as it can, and says whether it has ended. */
class Turn {
  readonly #tasks: Move["tasks"] = [];

  constructor(
    private readonly progress: Progress,
    private readonly finished: Finished | undefined,
  ) {}

  play(graph: Graph): Move {
    const room = new Mailroom(graph, this.progress.root);
    if (!this.#scope({ room, path: [] }, room.run.scope)) return { cursor: pack(this.progress), tasks: this.#tasks };
    const last = room.result().at(-1);
    return { cursor: { texts: [], progress: null }, tasks: [], output: last ? textOf(last) : "" };
  }

  #scope(place: Place, scope: Scope): boolean {
    const { room } = place;
    const { cycle } = scope;
    for (;;) {
      scope.active = scope.active.filter(
        (part) => !("node" in part ? this.#firing(place, part) : this.#scope(place, part)),
      );
      if (scope.active.length > 0) return false;
      if (
        cycle &&
        room.flaggedEdges().some(({ from, to }) => cycle.members.includes(from) && !cycle.members.includes(to))
      ) {
        room.unflag(cycle.members);
        return true;
      }
      const layer = layersIn(room.graph, cycle)[scope.nextLayer++];
      if (layer) {
        scope.active = layer.flatMap((unit) => (Array.isArray(unit) ? enterCycle(room, unit) : fire(room, unit)) ?? []);
        continue;
      }
      if (!cycle || !room.isFlagged(cycle.entry)) return true;
      if (++cycle.pass > MOST_PASSES) {
        const advice = "Check the conditions that should end it, or bound it with a loop_counter node.";
        const message = `The cycle at "${room.node(cycle.entry).id}" made ${MOST_PASSES} passes without ending. ${advice}`;
        throw new HandraiseError("loop_limit", message);
      }
      scope.nextLayer = 0;
    }
  }

  #firing(place: Place, firing: Firing): boolean {
    const { room } = place;
    const node = room.node(firing.node);
    const isPlain = !node.dynamic && node.kind.type !== "subgraph";
    const result = this.#resultFor(firing.routing ?? (isPlain ? ticketOf(firing.running[0]) : undefined));
    if (result) {
      this.#note(room, firing.node, result);
      room.settle(firing.node, result.outputs ?? firing.results.flat(), result);
      return true;
    }
    if (firing.routing !== undefined) return false;

    do {
      firing.running = firing.running.filter((call) => !this.#call(place, firing, call));
      while (firing.running.length < (node.dynamic?.maxParallel ?? 1) && firing.waiting.length > 0) {
        const call = this.#startCall(place, firing, isPlain ? "fire" : "call");
        if (!this.#call(place, firing, call)) firing.running.push(call);
      }
      if (firing.running.length > 0) return false;
    } while (startNextRound(firing, node.dynamic?.groupSize ?? 1));

    const outputs = firing.results.flat();
    if (outputs.length > 0 && node.outgoing.length > 0) {
      firing.routing = this.#assign(place, firing.node, "route", outputs);
      return false;
    }
    room.settle(firing.node, outputs, {});
    return true;
  }

  #startCall(place: Place, firing: Firing, mode: Task["mode"]): Call {
    const inputs = [...firing.shared, ...(firing.waiting.shift() ?? [])];
    const slot = firing.results.push([]) - 1;
    const { kind } = place.room.node(firing.node);
    place.room.state(firing.node).count++;
    if (kind.type !== "subgraph") return { slot, ticket: this.#assign(place, firing.node, mode, inputs) };
    const task: Message[] = inputs.length > 0 ? inputs : [{ role: "user", text: "", source: "SUBGRAPH" }];
    return { slot, subgraph: Mailroom.open(kind.graph, ++this.progress.tickets, task) };
  }

  #call({ room, path }: Place, firing: Firing, call: Call): boolean {
    const { id, kind } = room.node(firing.node);
    if ("subgraph" in call && kind.type === "subgraph") {
      const inner = new Mailroom(kind.graph, call.subgraph);
      if (!this.#scope({ room: inner, path: [...path, firing.node] }, call.subgraph.scope)) return false;
      const outputs = inner.result();
      firing.results[call.slot] = outputs.length > 0 ? outputs : [{ role: "assistant", text: "", source: id }];
      return true;
    }
    const result = this.#resultFor(ticketOf(call));
    if (!result) return false;
    this.#note(room, firing.node, result);
    firing.results[call.slot] = result.outputs ?? [];
    return true;
  }

  #assign({ room, path }: Place, node: number, mode: Task["mode"], inputs: Message[]): number {
    const ticket = ++this.progress.tickets;
    const { count, timer } = room.state(node);
    const memory = mode === "route" ? undefined : room.memoryOf(node);
    const optional = { ...(timer && { timer }), ...(memory && { memory }) };
    const task = { ticket, path: [...path, node], copy: room.run.copy, mode, inputs, count, ...optional };
    this.#tasks.push({ id: room.node(node).id, task });
    return ticket;
  }

  #resultFor(ticket: number | undefined): TaskResult | undefined {
    return ticket !== undefined && ticket === this.finished?.ticket ? this.finished.result : undefined;
  }

  #note(room: Mailroom, node: number, { timer, remembered = [] }: TaskResult): void {
    if (timer) room.state(node).timer = timer;
    for (const { store, item } of remembered) room.remember(store, item);
  }
}

function ticketOf(call: Call | undefined): number | undefined {
  return call && "ticket" in call ? call.ticket : undefined;
}

/**
 * A cycle's layers follow its triggering edges, cut at the entry. They are the same in every pass: a pass uses up
 * every flag but those into the entry.
 */
function layersIn(graph: Graph, cycle: Scope["cycle"]): Unit[][] {
  const known = layerCache.get(graph) ?? new Map<string, Unit[][]>();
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

function enterCycle(room: Mailroom, members: number[]): Scope | undefined {
  const [entry, ...others] = members.filter((member) => room.isFlagged(member));
  if (entry === undefined) return undefined;
  if (others.length === 0) return { cycle: { members, entry, pass: 1 }, nextLayer: 0, active: [] };
  const ids = [entry, ...others].map((member) => `"${room.node(member).id}"`).join(" and ");
  const advice = 'Lead into it at one node, and set "trigger: false" on the other edges into it.';
  throw new HandraiseError("invalid_flow", `A cycle was entered at ${ids} at once. ${advice}`);
}

function fire(room: Mailroom, node: number): Firing | undefined {
  if (!room.isFlagged(node)) return undefined;
  const inputs = room.take(node);
  const { dynamic } = room.node(node);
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
