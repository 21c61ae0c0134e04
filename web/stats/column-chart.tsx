import type { ReactNode } from "react";
import { keyed, Table } from "../ui/bits.js";

export interface Column {
  label: string;
  /** One for each series, bottom first. Null where there is no figure. */
  values: Array<number | null>;
}

interface ColumnChartProps {
  series: readonly string[];
  columns: readonly Column[];
  format(value: number | null): string;
}

/** Drawn with boxes, so that it fits any width while its text keeps its size. The figures follow as a table. */
export function ColumnChart({ series, columns, format }: ColumnChartProps): ReactNode {
  const sumOf = ({ values }: Column): number => values.reduce<number>((sum, value) => sum + (value ?? 0), 0);
  const highest = Math.max(...columns.map(sumOf), 0) || 1;
  const top = highest > 1 ? Math.ceil(highest / 2) * 2 : 1;
  const ends = [columns[0], columns[Math.floor(columns.length / 2)], columns.at(-1)];
  const describe = ({ label, values }: Column): string =>
    [label, ...series.map((name, index) => `${name}: ${format(values[index] ?? null)}`)].join("\n");
  return (
    <>
      <div className="chart" aria-hidden>
        <div className="y-axis">
          <span>{format(top)}</span>
          <span>{format(top / 2)}</span>
          <span>0</span>
        </div>
        <div className="plot">
          {keyed(columns).map(([key, column]) => (
            <div key={key} title={describe(column)}>
              {keyed(column.values).map(([index, value]) => (
                <i key={index} className={`series-${index}`} style={{ height: `${((value ?? 0) / top) * 100}%` }} />
              ))}
            </div>
          ))}
        </div>
        <div className="x-axis">
          {keyed(ends).map(([key, column]) => (
            <span key={key}>{column?.label}</span>
          ))}
        </div>
      </div>
      {series.length > 1 && (
        <ul className="legend">
          {series.map((name, index) => (
            <li key={name}>
              <i className={`series-${index}`} /> {name}
            </li>
          ))}
        </ul>
      )}
      <details>
        <summary>Figures</summary>
        <Table head={["From", ...series]}>
          {keyed(columns).map(([key, { label, values }]) => (
            <tr key={key}>
              <td>{label}</td>
              {keyed(values).map(([index, value]) => (
                <td key={index}>{format(value)}</td>
              ))}
            </tr>
          ))}
        </Table>
      </details>
    </>
  );
}
