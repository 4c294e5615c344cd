import { CardPicker, cardsIn } from "../parts/Cards";
import { change } from "../route";
import type { Source } from "../types";
import { readLine, type Shown } from "./line";
import { Runouts } from "./Runouts";

interface Props {
  source: Source;
  shown: Shown;
  bb: boolean;
  chips: number;
  picked: string[];
  onPick: (card: string) => void;
  onPoint: (card: string) => void;
}

/** Where cards come: a picker, and the report over all that may. */
export function DealView({ source, shown, bb, chips, picked, onPick, onPoint }: Props) {
  const { step, depth } = shown;
  const dealt = step.coming === 1 ? cardsIn(readLine().whole[depth] ?? "") : picked;
  const picker = (
    <section class="panel deal">
      <h2>
        Deal the {step.street}{" "}
        <small>{step.coming > 1 ? `pick ${step.coming} cards` : "or type it, as in Kh"}</small>
      </h2>
      <CardPicker picked={dealt} allowed={step.cards} {...{ onPick, onPoint }} />
      <button type="button" class="quiet" onClick={() => change({ player: 0 })}>
        See the ranges that get here
      </button>
    </section>
  );
  if (step.coming > 1) return <div class="report alone">{picker}</div>;
  return (
    <Runouts {...{ source, shown, bb, chips }} deal={depth}>
      {picker}
    </Runouts>
  );
}
