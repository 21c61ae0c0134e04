/** A heading and all under it, as the lines from `start` up to but without `end`. */
export interface Chapter {
  title: string;
  level: number;
  start: number;
  end: number;
}

/** Every chapter of a Markdown text, in order. A `#` line in a block of code is no heading. */
export function chaptersOf(lines: readonly string[]): Chapter[] {
  const chapters: Chapter[] = [];
  const open: Chapter[] = [];
  let fence: string | undefined;
  for (const [start, line] of lines.entries()) {
    const mark = /^ {0,3}(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    if (fence === undefined) fence = mark;
    else if (mark?.startsWith(fence) && line.trim() === mark) fence = undefined;
    const [, hashes, title] = (fence === undefined && /^(#{1,6})[ \t](.*)/.exec(line)) || [];
    if (!hashes || !title) continue;
    while ((open.at(-1)?.level ?? 0) >= hashes.length) (open.pop() as Chapter).end = start;
    const chapter = { title: title.trim(), level: hashes.length, start, end: lines.length };
    chapters.push(chapter);
    open.push(chapter);
  }
  return chapters;
}

export function inside(chapters: readonly Chapter[], parent: Chapter): Chapter[] {
  return chapters.filter(({ start }) => start > parent.start && start < parent.end);
}

/** `A/B` is the chapter B inside A, unless there is a chapter with just that title. */
export function findChapter(chapters: readonly Chapter[], path: string): Chapter | undefined {
  const exact = chapters.find(({ title }) => title === path.trim());
  if (exact) return exact;
  for (const { index } of path.matchAll(/\//g)) {
    const parent = chapters.find(({ title }) => title === path.slice(0, index).trim());
    const found = parent && findChapter(inside(chapters, parent), path.slice(index + 1));
    if (found) return found;
  }
  return undefined;
}
