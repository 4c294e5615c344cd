import type { ComponentChildren } from "preact";
import { percent, signed } from "../format";
import { Swatch } from "../parts/Bar";
import { changed } from "../route";
import type { LineReport, Maybe, Numbers } from "../types";
import { METRICS, written } from "./metrics";
import type { Legend } from "./RangeView";

interface Props {
  report: LineReport;
  earlier: LineReport;
  legend: Legend;
  cell: string;
  /** The earlier grid. */
  children: ComponentChildren;
}

type Side = (Numbers & { strategy: Record<string, Maybe> }) | null | undefined;

/** This solve beside the one before, for the whole range and for one cell. */
export function Comparison({ report, earlier, legend, cell, children }: Props) {
  const [, ...measures] = METRICS;
  const table = (title: string, side: (report: LineReport) => Side) => {
    const row = (
      name: ComponentChildren,
      read: (side: Side) => Maybe | undefined,
      write: (value: Maybe | undefined) => string,
    ) => {
      const [was, is] = [read(side(earlier)), read(side(report))];
      const step = was == null || is == null ? null : Number((is - was).toFixed(3));
      return (
        <tr>
          <td class="text">{name}</td>
          <td class="muted">{write(was)}</td>
          <td>{write(is)}</td>
          <td>
            <b>{signed(write(step))}</b>
          </td>
        </tr>
      );
    };
    return (
      <table aria-label={`${title}, compared`}>
        <thead>
          <tr>
            <th class="text">{title}</th>
            <th>Before</th>
            <th>Now</th>
            <th>Change</th>
          </tr>
        </thead>
        <tbody>
          {legend.actions.map((action, at) =>
            row(
              [<Swatch key={action} colour={legend.colours[at]} />, legend.labels[at]],
              (each) => each?.strategy[action],
              percent,
            ),
          )}
          {measures.map(([measure, name]) =>
            row(
              name,
              (each) => each?.[measure],
              (value) => written(measure, value),
            ),
          )}
        </tbody>
      </table>
    );
  };
  return (
    <div class="split comparison">
      <section>
        <h2>
          Before <a href={changed({ vs: null, tab: null })}>stop comparing</a>
        </h2>
        {children}
      </section>
      <section>
        {table("Range", (each) => ({ ...each, strategy: each.frequencies }))}
        {table(cell, (each) => each.grid.flat().find((one) => one?.hand === cell))}
      </section>
    </div>
  );
}
