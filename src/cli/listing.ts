import type { Page, PageRequest } from "../store/paging.js";
import type { Output } from "./output.js";

const DEFAULT_ROWS = 50;
const PAGE = 500;

/**
 * Fetches pages up to `limit`. Without one, --json gets every item, and a table the first 50 and a note of the rest.
 */
export async function collect<Item>(
  out: Output,
  limit: number | undefined,
  fetchPage: (page: PageRequest) => Promise<Page<Item>>,
): Promise<Item[]> {
  const most = limit ?? (out.json ? Number.POSITIVE_INFINITY : DEFAULT_ROWS);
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
