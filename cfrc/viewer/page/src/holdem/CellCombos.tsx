import { fixed, percent } from "../format";
import { Bar, Swatch } from "../parts/Bar";
import { Cards } from "../parts/Cards";
import type { Hand } from "../types";
import type { Legend } from "./RangeView";

interface Props {
  name: string;
  hands: Hand[];
  isPinned: boolean;
  legend: Legend;
}

/** Each combo of one cell, with what every action is worth to it. */
export function CellCombos({ name, hands, isPinned, legend }: Props) {
  return (
    <section class="combos" aria-label="Combos">
      <h2>
        {name}{" "}
        <small>
          {isPinned ? "pinned: click it again, or press Esc" : "click a cell to pin it"}
        </small>
      </h2>
      <div>
        {hands.map((hand) => (
          <article key={hand.hand} data-combo={hand.hand} class={hand.untrained ? "faint" : ""}>
            <header>
              <Cards of={hand.hand} />
              <span title="Weight: how much of it gets here">×{fixed(hand.weight)}</span>
              <span title={`${hand.made}, ${hand.draw}`}>
                {hand.locked ? "locked" : hand.untrained ? "untrained" : hand.made}
              </span>
            </header>
            {legend.actions.length > 0 && <Bar {...legend} mix={hand.strategy} />}
            {legend.actions.map((action, at) => (
              <p key={action}>
                <span>
                  <Swatch colour={legend.colours[at]} />
                  {legend.labels[at]}
                </span>
                <b>{percent(hand.strategy[action], 0)}</b>
                <span title="EV">{fixed(hand.action_evs[action])}</span>
              </p>
            ))}
            <p class="muted">
              <span>Equity {percent(hand.equity, 0)}</span>
              <span>EV</span>
              <span>{fixed(hand.ev)}</span>
            </p>
          </article>
        ))}
      </div>
      {!hands.length && <p class="muted">Point at a hand in the grid to see its combos.</p>}
    </section>
  );
}
