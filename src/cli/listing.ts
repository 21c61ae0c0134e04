import type { Page, PageRequest } from "../store/paging.js";
import type { Output } from "./output.js";

const SHOWN_TO_PEOPLE = 50;
const PAGE = 500;

/** With --json a list is whole unless a limit is given. People get its start, and are told that there is more. */
export async function collect<Item>(
  out: Output,
  limit: number | undefined,
  fetchPage: (page: PageRequest) => Promise<Page<Item>>,
): Promise<Item[]> {
  const most = limit ?? (out.json ? Number.POSITIVE_INFINITY : SHOWN_TO_PEOPLE);
  const items: Item[] = [];
  let cursor: string | null = null;
  do {
    const page: Page<Item> = await fetchPage({ cursor, limit: Math.min(PAGE, most - items.length) });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor && items.length < most);
  if (cursor && limit === undefined) out.say(`These are the first ${most}. Use --limit or a filter for others.`);
  return items;
}
