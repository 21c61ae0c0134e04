/** An edge between nodes, which go by their place in the graph's list. */
export interface Link {
  from: number;
  to: number;
}

/** What a layer is made of: one node, or a cycle, which is scheduled as a whole. */
export type LayerItem = number | number[];

/** Each unit lands one layer after the last unit with a link into it. Within a layer, declared order holds. */
export function layersOf(members: readonly number[], links: readonly Link[]): LayerItem[][] {
  const next = new Map(members.map((member) => [member, [] as number[]]));
  for (const { from, to } of links) if (next.has(to)) next.get(from)?.push(to);

  const layers: number[][][] = [];
  const depths = new Map<number, number>();
  for (const component of components(next).reverse()) {
    const depth = component.reduce((deepest, member) => Math.max(deepest, depths.get(member) ?? 0), 0);
    for (const target of component.flatMap((member) => next.get(member) ?? [])) {
      depths.set(target, Math.max(depths.get(target) ?? 0, depth + 1));
    }
    layers[depth] ??= [];
    layers[depth].push(component.sort((a, b) => a - b));
  }
  const asUnit = (component: number[]): LayerItem => {
    const [first = 0] = component;
    return component.length > 1 || next.get(first)?.includes(first) ? component : first;
  };
  return layers.map((layer) => layer.sort(([a = 0], [b = 0]) => a - b).map(asUnit));
}

/** Tarjan's strongly connected components, last first. It keeps its own stack, so a long chain cannot overflow. */
function components(next: ReadonlyMap<number, readonly number[]>): number[][] {
  const found: number[][] = [];
  const open: number[] = [];
  /** A node's place in `open`, or infinity once its component is closed. */
  const places = new Map<number, number>();
  const trail: { node: number; place: number; low: number; visited: number }[] = [];
  const enter = (node: number): void => {
    places.set(node, open.length);
    trail.push({ node, place: open.length, low: open.length, visited: 0 });
    open.push(node);
  };
  for (const root of next.keys()) {
    if (!places.has(root)) enter(root);
    for (let top = trail.at(-1); top; top = trail.at(-1)) {
      const target = next.get(top.node)?.[top.visited++];
      if (target !== undefined) {
        const place = places.get(target);
        if (place === undefined) enter(target);
        else top.low = Math.min(top.low, place);
        continue;
      }
      trail.pop();
      const parent = trail.at(-1);
      if (parent) parent.low = Math.min(parent.low, top.low);
      if (top.low < top.place) continue;
      const component = open.splice(top.place);
      for (const member of component) places.set(member, Number.POSITIVE_INFINITY);
      found.push(component);
    }
  }
  return found;
}
