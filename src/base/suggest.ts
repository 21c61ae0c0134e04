const LONGEST_COMPARED = 64;
const MOST_COMPARED = 2000;

/** ` Did you mean "x"?` for the closest candidate, or nothing when none is close. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  if (word.length > LONGEST_COMPARED) return "";
  let best: string | undefined;
  let limit = Math.max(1, Math.floor(word.length / 3)) + 1;
  let compared = 0;
  for (const candidate of candidates) {
    if (candidate.length > LONGEST_COMPARED || Math.abs(candidate.length - word.length) >= limit) continue;
    if (++compared > MOST_COMPARED) break;
    const distance = editDistance(word.toLowerCase(), candidate.toLowerCase());
    if (distance < limit) [best, limit] = [candidate, distance];
  }
  return best === undefined ? "" : ` Did you mean "${best}"?`;
}

/** Counts a swap of neighbours as one edit, since that is the commonest typing slip. */
function editDistance(a: string, b: string): number {
  let older: number[] = [];
  let above = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      const substitute = (above[j - 1] ?? 0) + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swap = swapped ? (older[j - 2] ?? 0) + 1 : substitute;
      row[j] = Math.min((above[j] ?? 0) + 1, (row[j - 1] ?? 0) + 1, substitute, swap);
    }
    [older, above] = [above, row];
  }
  return above[b.length] ?? 0;
}
