import { capital, fixed, percent, SEATS, significant, sum } from "../format";
import { Facts } from "../parts/Facts";
import type { LineReport } from "../types";
import { placeIn, readLine, type Shown, taking } from "./line";
import type { Legend } from "./RangeView";

interface Props {
  shown: Shown;
  report: LineReport;
  legend: Legend;
}

/** The whole range: how often it takes each action, and how it stands. */
export function Actions({ shown: { step, depth }, report, legend }: Props) {
  const seat = SEATS[report.player];
  const combos = (action?: string) =>
    sum(report.hands.map((hand) => hand.weight * (action ? (hand.strategy[action] ?? 0) : 1)));
  const here = placeIn(readLine().whole, depth);
  return (
    <>
      <nav class="actions" aria-label="Actions">
        {legend.actions.map((action, at) => {
          const pots = step.moves[at]?.pots;
          return (
            <a
              key={action}
              href={taking(action, depth)}
              data-action={action}
              style={{ background: legend.colours[at] }}
            >
              <b>{legend.labels[at]}</b>
              <span>{pots ? `${percent(pots, 0)} pot` : ""}</span>
              <strong>{percent(report.frequencies[action])}</strong>
              <span>{fixed(combos(action), 1)} combos</span>
            </a>
          );
        })}
        {!legend.actions.length && (
          <p>
            {step.kind === "decision" ? (
              <a href={here}>{SEATS[1 - report.player]} acts here: show their strategy</a>
            ) : step.kind === "deal" ? (
              <a href={here}>The {step.street} comes next: deal it</a>
            ) : (
              `${capital(step.kind)}. The hand is over: go back, or take another action.`
            )}
          </p>
        )}
      </nav>
      <Facts
        class="stats panel"
        facts={{
          Range: `${seat}, ${significant(combos(), 4)} combos`,
          Equity: percent(report.equity),
          EV: (
            <>
              {fixed(report.ev)} <small>{report.unit}</small>
            </>
          ),
          EQR: percent(report.realisation),
        }}
      />
    </>
  );
}
