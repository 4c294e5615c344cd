import { CardPicker, cardsIn, toggled } from "../parts/Cards";
import { Field } from "../parts/Field";
import { asText, type Editing } from "./document";

const MOST_CARDS = 5;

export function BoardPicker({ spot, edit }: Editing) {
  const cards = cardsIn(asText(spot.board));
  const pick = (card: string) =>
    edit({ board: toggled(cards, card).slice(0, MOST_CARDS).join(" ") });
  return (
    <section class="panel sheet">
      <div class="row">
        <h2>
          Board <small>3 to 5 cards, or none for preflop</small>
        </h2>
        <span class="push" />
        <Field
          bare
          label="Board"
          value={asText(spot.board)}
          onChange={(board) => edit({ board })}
        />
      </div>
      <CardPicker picked={cards} onPick={pick} />
    </section>
  );
}
