import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { adjust, route } from "../route";
import { Swatch } from "./Bar";

export interface Column<Row> {
  title: string;
  colour?: string;
  /** What it is sorted by, and unless `show` is given, what it shows. */
  value: (row: Row) => number | string | null | undefined;
  show?: (row: Row) => ComponentChildren;
  isText?: boolean;
}

interface Props<Row> {
  /** The address keeps the order under this name. */
  label: string;
  rows: Row[];
  columns: Column<Row>[];
  id: (row: Row) => string;
  current?: string | null;
  total?: Row;
  onPick?: (row: Row) => void;
}

const ROWS_AT_ONCE = 60;

/** A click on a heading sorts by it, a second the other way, and a third not at all. */
export function sorted<Row>(label: string, rows: Row[], columns: Column<Row>[]): Row[] {
  const order = route().get(`sort-${label}`) ?? "";
  const column = columns.find((each) => each.title === order.slice(1));
  if (!column) return rows;
  return rows.toSorted((first, second) => {
    const [a, b] = [column.value(first), column.value(second)];
    if (a == null || b == null) return Number(a == null) - Number(b == null);
    return (a < b ? -1 : Number(a > b)) * (order.startsWith("-") ? -1 : 1);
  });
}

export function Table<Row>({ label, rows, columns, id, current, total, onPick }: Props<Row>) {
  const [count, setCount] = useState(ROWS_AT_ONCE);
  const order = route().get(`sort-${label}`);
  const heading = ({ title, colour, isText }: Column<Row>) => {
    const [up, down] = [`+${title}`, `-${title}`];
    const turns = isText ? [up, down] : [down, up];
    const next = turns[turns.indexOf(order ?? "") + 1] ?? null;
    const sort = order === up ? "ascending" : order === down ? "descending" : undefined;
    return (
      <th key={title} class={isText ? "text" : ""} aria-sort={sort}>
        <button type="button" onClick={() => adjust({ [`sort-${label}`]: next })}>
          {colour && <Swatch colour={colour} />}
          {title}
        </button>
      </th>
    );
  };
  const cells = (row: Row, isLink: boolean) =>
    columns.map(({ title, value, show, isText }, at) => (
      <td key={title} class={isText ? "text" : ""}>
        {isLink && at === 0 ? (
          <button type="button">{(show ?? value)(row)}</button>
        ) : (
          (show ?? value)(row)
        )}
      </td>
    ));
  const showMore = ({ scrollTop, scrollHeight, clientHeight }: Element) => {
    if (scrollHeight - scrollTop < 2 * clientHeight) setCount(count + ROWS_AT_ONCE);
  };
  return (
    <div class="table" onScroll={(event) => count < rows.length && showMore(event.currentTarget)}>
      <table aria-label={label}>
        <thead>
          <tr>{columns.map(heading)}</tr>
        </thead>
        <tbody>
          {sorted(label, rows, columns)
            .slice(0, count)
            .map((row) => (
              <tr
                key={id(row)}
                class={onPick ? "pick" : ""}
                aria-current={id(row) === current}
                onClick={() => onPick?.(row)}
              >
                {cells(row, Boolean(onPick))}
              </tr>
            ))}
        </tbody>
        {total && (
          <tfoot>
            <tr>{cells(total, false)}</tr>
          </tfoot>
        )}
      </table>
      {count < rows.length && (
        <button type="button" class="quiet" onClick={() => setCount(rows.length)}>
          Show all {rows.length.toLocaleString("en")}
        </button>
      )}
    </div>
  );
}
