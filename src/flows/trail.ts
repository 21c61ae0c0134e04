/**
 * The firings that led to a signal, oldest first: each step with the number of its run. An `or` uses this, and not
 * timing, to tell a new round of a loop from a second branch arriving.
 */
export type Trail = ReadonlyArray<readonly [step: string, run: number]>;

/** A step that runs again replaces its earlier round, so a trail is never longer than the flow. */
export function extend(trail: Trail, step: string, run: number): Trail {
  const earlier = trail.findIndex(([name]) => name === step);
  return [...(earlier < 0 ? trail : trail.slice(0, earlier)), [step, run]];
}

/** Whether a step that led to `before` has run again on the way to `now`. */
export function isLaterRound(now: Trail, before: Trail): boolean {
  const runs = new Map(before);
  return now.some(([step, run]) => run > (runs.get(step) ?? run));
}

/** Whether the trail passes through `step` and then through a router, which is how a loop leads back to it. */
export function loopsThrough(trail: Trail, step: string, isRouter: (step: string) => boolean): boolean {
  const place = trail.findIndex(([name]) => name === step);
  return place >= 0 && trail.slice(place).some(([name]) => isRouter(name));
}

/** Whether `now` goes on from `before` through routers alone. */
export function continuesChain(now: Trail, before: Trail, isRouter: (step: string) => boolean): boolean {
  const origin = (trail: Trail): string => String(trail.findLast(([name]) => !isRouter(name)) ?? trail[0]);
  return origin(now) === origin(before);
}
