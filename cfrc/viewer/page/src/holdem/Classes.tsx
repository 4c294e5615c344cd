import { capital, percent } from "../format";
import { Bar } from "../parts/Bar";
import { toggled } from "../parts/Cards";
import { adjust, route } from "../route";
import type { HandClass, LineReport } from "../types";
import { type Metric, written } from "./metrics";
import type { Legend } from "./RangeView";

interface Props {
  report: LineReport;
  legend: Legend;
  metric: Metric;
}

/** Made hands and draws. A click on one filters the grid and the table. */
export function Classes({ report, legend, metric }: Props) {
  const picked = route().getAll("class");
  const measure = metric !== "strategy" ? metric : legend.actions.length ? null : "equity";
  const list = (title: string, classes: HandClass[]) =>
    classes.length > 0 && (
      <>
        <h2>
          {title} <small>click to filter</small>
        </h2>
        {classes.map((each) => (
          <button
            type="button"
            key={each.name}
            aria-pressed={picked.includes(each.name)}
            onClick={() => adjust({ class: toggled(picked, each.name) })}
          >
            <span>{capital(each.name)}</span>
            <span title="Its share of the range">{percent(each.share)}</span>
            {measure ? (
              <b>
                <small>{{ ev: "EV", equity: "equity", realisation: "EQR" }[measure]}</small>{" "}
                {written(measure, each[measure])}
              </b>
            ) : (
              <Bar {...legend} mix={each.strategy} />
            )}
          </button>
        ))}
      </>
    );
  return (
    <section class="classes" aria-label="Classes">
      {list("Made hands", report.made)}
      {report.draws.length > 1 && list("Draws", report.draws)}
    </section>
  );
}

/** Says that a filter is on, wherever the classes are out of sight. */
export function Filter() {
  const picked = route().getAll("class");
  return picked.length ? (
    <button type="button" class="badge" onClick={() => adjust({ class: null })}>
      Only {picked.join(", ")} ✕
    </button>
  ) : null;
}
