import { useState } from "preact/hooks";
import { amount, SEATS } from "../format";
import { Field } from "../parts/Field";
import { SolveButton } from "../solves/SolveButton";
import type { Source, Step } from "../types";

/** A bet that the tree lacks. */
export function TryBet({ source, step }: { source: Source; step: Step }) {
  const [total, setTotal] = useState("");
  const [seat, other] = step.player ? SEATS.toReversed() : SEATS;
  return (
    <div class="sheet">
      <h2>What if {seat} bets a size that is not in the tree?</h2>
      <p class="muted">
        The hand is solved again from here with that bet in it, and you see how {other} answers. The
        pot is {amount(step.pot)} chips.
      </p>
      <SolveButton
        label="Solve this bet"
        path="bet"
        body={{ game: source.game, line: step.line, total: total.trim() }}
        disabled={!total.trim()}
      >
        <Field label="Bet or raise to, in chips" value={total} onChange={setTotal} />
      </SolveButton>
    </div>
  );
}
