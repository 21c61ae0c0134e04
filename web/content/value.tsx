import { memo, type ReactNode } from "react";
import { isRecord } from "../../src/base/options.js";
import { printable } from "../../src/base/printable.js";
import { isCode, type ShownValue } from "../../src/questions/briefing.js";
import { labelOf } from "../base/words.js";
import { keyed, Table } from "../ui/bits.js";
import { Boundary } from "../ui/states.js";
import { Code, languageOf } from "./code.js";
import { Markdown } from "./markdown.js";
import { isInlineImage, Source, sourceOf, Text } from "./text.js";

const DEEPEST = 5;
const MOST_COLUMNS = 8;
const LONGEST_UNBROKEN = 10;
/** Past this, a table would have too many elements to stay quick. All of it is still shown, as JSON. */
const LONGEST_DRAWN = 200_000;

interface ContentProps {
  value: unknown;
  type?: ShownValue["type"];
}

/** Text as what it is said to be, and data as a table. Markdown hides its marks, so it is never a guess. */
export const Content = memo(function Content({ value, type }: ContentProps): ReactNode {
  if (typeof value === "string" && isCode(type)) return <Code text={value} language={String(type)} />;
  const isProse = typeof value === "string" && !isInlineImage(value);
  if (isProse && type !== "markdown") {
    return (
      <div className="plain">
        <Text>{value}</Text>
      </div>
    );
  }
  const size = (): number => sourceOf(value).replace(/"data:image\/[^"]*"/g, "").length;
  if (typeof value === "object" && size() > LONGEST_DRAWN) return <Source value={value} />;
  return (
    <Boundary fallback={<Source value={value} />}>
      {isProse ? <Markdown text={value} /> : <Value value={value} depth={0} />}
    </Boundary>
  );
});

/** Text inside data is never read as Markdown: it may be a command or an amount, where each character counts. */
function Value({ value, depth }: { value: unknown; depth: number }): ReactNode {
  if (value === "" || value === null || (typeof value === "object" && Object.keys(value).length === 0)) {
    return <span className="muted">{value === null ? "None" : "Empty"}</span>;
  }
  if (typeof value === "string") {
    return isInlineImage(value) ? <img src={value} alt="Part of the content" /> : <Text>{value}</Text>;
  }
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value !== "object") return String(value);
  if (depth > DEEPEST) return <Source value={value} />;
  if (Array.isArray(value)) return <Items items={value} depth={depth + 1} />;
  return (
    <dl className="fields">
      {Object.entries(value).map(([name, field]) => {
        const language = typeof field === "string" && field !== "" ? languageOf(name, field, value) : undefined;
        const isNested = columnsOf(field) || (depth > 0 && isRecord(field));
        return (
          <div key={name} className={language ? "wide" : isNested ? "nested" : ""}>
            <dt title={printable(name)}>{labelOf(name)}</dt>
            <dd>{language ? <Code text={field} language={language} /> : <Value value={field} depth={depth + 1} />}</dd>
          </div>
        );
      })}
    </dl>
  );
}

/** The columns of a list of flat records. */
function columnsOf(items: unknown): string[] | undefined {
  const isFlat = (item: unknown): boolean =>
    isRecord(item) && Object.values(item).every((field) => typeof field !== "object" || field === null);
  if (!Array.isArray(items) || !items.every(isFlat)) return undefined;
  const columns = [...new Set(items.flatMap((item) => Object.keys(item)))];
  return columns.length > 0 && columns.length <= MOST_COLUMNS ? columns : undefined;
}

function Items({ items, depth }: { items: unknown[]; depth: number }): ReactNode {
  const columns = columnsOf(items);
  if (!columns) {
    return (
      <ul className="items">
        {keyed(items).map(([key, item]) => (
          <li key={key}>
            <Value value={item} depth={depth} />
          </li>
        ))}
      </ul>
    );
  }
  return (
    <Table head={columns.map(labelOf)}>
      {keyed(items as Array<Record<string, unknown>>).map(([key, item]) => (
        <tr key={key}>
          {columns.map((name) => (
            <td key={name} className={String(item[name]).length <= LONGEST_UNBROKEN ? "unbroken" : undefined}>
              {Object.hasOwn(item, name) && <Value value={item[name]} depth={depth} />}
            </td>
          ))}
        </tr>
      ))}
    </Table>
  );
}
