import { actionColours, bands } from "../colours";
import { percent, SEATS } from "../format";
import { brief, METRICS, written } from "../holdem/metrics";
import { Swatch } from "../parts/Bar";
import { Cards, cardsIn } from "../parts/Cards";
import { Choice } from "../parts/Choice";
import { change, chosen, route } from "../route";
import type { BoardRow } from "../types";
import { actionLabel, type BoardsProps } from "./BoardsTable";

/** A column for each board, in the table's order. */
export function BoardsChart({ report, rows, name, onPick, chips }: BoardsProps) {
  const { actions } = report;
  const asked = chosen("show", ["strategy", "ev", "equity", "realisation"]);
  const metric = asked === "strategy" && !actions.length ? "equity" : asked;
  const measure = metric === "strategy" ? null : metric;
  const player = route().get("seat") === "1" ? 1 : 0;
  const colours = actionColours(actions);
  const values = measure ? rows.flatMap((row) => row[measure][player] ?? []) : [1];
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values) || 1];
  const height = (value: number) => `${(100 * (value - low)) / (high - low)}%`;
  const mean = measure && report.mean[measure][player];
  const column = (row: BoardRow) => {
    const shares = actions.map((action) => row.frequencies[action] ?? 0);
    const value = measure ? (row[measure][player] ?? low) : 1;
    const said = measure
      ? written(measure, row[measure][player])
      : actions
          .map((each, at) => `${actionLabel(each, actions, chips)} ${percent(shares[at])}`)
          .join(", ");
    const background = measure ? "var(--low)" : bands(shares, colours, "bottom");
    return (
      <button
        type="button"
        key={row.board}
        title={`${row.board}: ${said}`}
        onClick={() => onPick(row)}
      >
        <span class="plot">
          <i
            class={row.untrained ? "untrained" : ""}
            style={{ height: height(value), background }}
          />
          {mean != null && <hr style={{ bottom: height(mean) }} />}
        </span>
        {cardsIn(row.board).length ? <Cards of={name(row)} /> : <small>{row.board}</small>}
      </button>
    );
  };
  return (
    <section class="panel chart" aria-label="Chart">
      <div class="row">
        <Choice
          label="Show"
          value={metric}
          options={METRICS.slice(actions.length ? 0 : 1)}
          onPick={(show) => change({ show })}
        />
        {measure ? (
          <>
            <Choice
              label="Player"
              value={player}
              options={SEATS.map((seat, at) => [at, seat])}
              onPick={(seat) => change({ seat })}
            />
            <span class="push muted">
              The line is the mean, {written(measure, mean)} {measure === "ev" && report.unit}
            </span>
          </>
        ) : (
          <>
            <b class="push">{SEATS[report.player ?? 0]}</b>
            {actions.map((action, at) => (
              <span key={action}>
                <Swatch colour={colours[at]} />
                {actionLabel(action, actions, chips)}
              </span>
            ))}
          </>
        )}
      </div>
      <div class="columns">
        <div class="axis">
          <span class="plot">
            {[high, (high + low) / 2, low].map((tick) => (
              <small key={tick}>{brief(measure ?? "equity", tick)}</small>
            ))}
          </span>
        </div>
        {rows.map(column)}
      </div>
    </section>
  );
}
