import { asReceived, type Message, textOf, withText } from "../message.js";
import type { Edge, Graph, Node } from "../workflow/model.js";
import type { GraphRun, NodeState, Queued } from "./cursor.js";
import type { EdgeTraversal, MemoryItem, TaskResult } from "./task.js";

/** The message queues, triggers and outputs of one run through a graph. The scheduler decides which node runs next. */
export class GraphState {
  constructor(
    readonly graph: Graph,
    readonly run: GraphRun,
  ) {}

  static create(graph: Graph, copy: number, task: readonly Message[]): GraphRun {
    return {
      copy,
      nodes: Object.fromEntries(graph.start.map((node) => [node, { queue: [...task], count: 0 }])),
      flaggedEdges: [],
      flaggedStarts: [...graph.start],
      memory: {},
      scope: { nextLayer: 0, active: [] },
    };
  }

  node(index: number): Node {
    return this.graph.nodes[index] as Node;
  }

  nodeState(index: number): NodeState {
    this.run.nodes[index] ??= { queue: [], count: 0 };
    return this.run.nodes[index];
  }

  triggeredEdges(): Edge[] {
    return this.run.flaggedEdges.map((edge) => this.graph.edges[edge] as Edge);
  }

  isTriggered(node: number): boolean {
    return this.run.flaggedStarts.includes(node) || this.triggeredEdges().some(({ to }) => to === node);
  }

  clearTriggers(nodes: readonly number[]): void {
    const { run, graph } = this;
    run.flaggedStarts = run.flaggedStarts.filter((node) => !nodes.includes(node));
    run.flaggedEdges = run.flaggedEdges.filter((edge) => !nodes.includes((graph.edges[edge] as Edge).to));
  }

  /** Returns the node's inputs. They stay in the queue only if the context window may keep them. */
  beginFiring(node: number): Message[] {
    this.clearTriggers([node]);
    const state = this.nodeState(node);
    const inputs = state.queue;
    const held = this.node(node).contextWindow === 0 ? inputs.filter(({ kept }) => kept) : inputs;
    state.queue = held.map((message) => ({ ...message, taken: true }));
    return inputs;
  }

  /** Trims the node's queue to its context window, and sends its outputs along the edges whose conditions held. */
  endFiring(index: number, outputs: readonly Message[], { crossings = [], turns }: TaskResult): void {
    const { id, contextWindow } = this.node(index);
    const state = this.nodeState(index);
    const said = (contextWindow !== 0 && turns) || [];
    const context = [
      ...state.queue.filter(({ taken }) => taken).map(({ taken: _taken, ...message }) => message),
      ...said.map((text): Message => ({ role: "assistant", text, source: id })),
    ];
    state.queue = [...trimmed(context, contextWindow), ...state.queue.filter(({ taken }) => !taken)];
    for (const traversal of crossings) this.#traverse(traversal, outputs[traversal.output] as Message);
    if (contextWindow !== 0 && said.length === 0) {
      state.queue = state.queue.concat(outputs.map((output) => asReceived(output, id, id)));
    }
    if (outputs.length > 0 && this.graph.finals.includes(index)) {
      // A subgraph emits all that its final node ever did. The workflow's result is only the last of it.
      const keepsAll = this.run.copy !== 0 && !this.graph.voting;
      state.outputs = keepsAll ? [...(state.outputs ?? []), ...outputs] : outputs.slice(-1);
    }
  }

  /** What an agent may recall from the stores that are kept with the run. */
  memoryOf(node: number): Record<number, MemoryItem[]> | undefined {
    const { kind } = this.node(node);
    if (kind.type !== "agent" || kind.memories.length === 0) return undefined;
    return Object.fromEntries(kind.memories.map(({ store }) => [store, this.run.memory[store] ?? []]));
  }

  remember(store: number, item: MemoryItem): void {
    const { type, maxItems = 0 } = this.graph.stores[store] ?? {};
    const depths = this.graph.nodes
      .flatMap(({ kind }) => (kind.type === "agent" ? kind.memories : []))
      .map((use) => (use.store === store && use.read ? use.topK : 0));
    // A blackboard is read newest first, so what is beyond its deepest reader can never be seen again.
    const capacity = type === "blackboard" ? Math.min(maxItems, Math.max(1, ...depths)) : maxItems;
    this.run.memory[store] = [...(this.run.memory[store] ?? []), item].slice(-capacity);
  }

  /** What the graph gives once it has ended. */
  result(): Message[] {
    const outputs = this.graph.finals.map((node) => this.run.nodes[node]?.outputs ?? []);
    if (!this.graph.voting) return outputs.find((messages) => messages.length > 0) ?? [];
    const votes = new Map<string, number>();
    for (const text of outputs.flat().map(textOf)) if (text.trim()) votes.set(text, (votes.get(text) ?? 0) + 1);
    const [winner] = [...votes].sort(([, a], [, b]) => b - a);
    return [{ role: "assistant", text: winner?.[0] ?? "", source: "MAJORITY_VOTE" }];
  }

  #traverse({ edge: index, text }: EdgeTraversal, output: Message): void {
    const edge = this.graph.edges[index] as Edge;
    const target = this.nodeState(edge.to);
    if (edge.clearContext) target.queue = target.queue.filter(({ kept }) => kept);
    if (edge.clearKeptContext) target.queue = target.queue.filter(({ kept }) => !kept);
    if (text === null) return;
    if (edge.carryData) {
      const message = asReceived(output, this.node(edge.from).id, this.node(edge.to).id);
      if (edge.keepMessage) message.kept = true;
      if (edge.dynamic) message.dynamic = true;
      target.queue.push(text === undefined ? message : withText(message, text));
    }
    if (edge.trigger && !this.run.flaggedEdges.includes(index)) this.run.flaggedEdges.push(index);
  }
}

/** All kept messages, and the newest others while the window has room. */
function trimmed(queue: Queued[], window: number): Queued[] {
  if (window < 0) return queue;
  const others = queue.filter(({ kept }) => !kept).length;
  let surplus = Math.min(others, queue.length - window);
  return queue.filter(({ kept }) => kept || surplus-- <= 0);
}
