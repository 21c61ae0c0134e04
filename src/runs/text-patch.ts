/** Keeps `start` characters of the old text and `end` of its tail, with `middle` between them. */
type Patch = [start: number, end: number, middle: string];

/** As JSON, which also keeps half a surrogate pair intact. */
export function makePatch(before: string, after: string): string {
  const shorter = Math.min(before.length, after.length);
  const start = longestMatch(shorter, (from, to) => before.slice(from, to) === after.slice(from, to));
  const tail = (text: string, from: number, to: number): string => text.slice(text.length - to, text.length - from);
  const end = longestMatch(shorter - start, (from, to) => tail(before, from, to) === tail(after, from, to));
  return JSON.stringify([start, end, after.slice(start, after.length - end)] satisfies Patch);
}

export function applyPatch(before: string, patch: string): string {
  const [start, end, middle] = JSON.parse(patch) as Patch;
  return before.slice(0, start) + middle + before.slice(before.length - end);
}

/** Bisects, because comparing slices is far quicker than a loop over characters. */
function longestMatch(most: number, agree: (from: number, to: number) => boolean): number {
  let [low, high] = [0, most];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (agree(low, middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}
