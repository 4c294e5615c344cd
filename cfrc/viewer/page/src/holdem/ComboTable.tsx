import { fixed, percent } from "../format";
import { useHome } from "../home";
import { Bar } from "../parts/Bar";
import { Cards } from "../parts/Cards";
import { type Column, Table } from "../parts/Table";
import { adjust } from "../route";
import type { Hand } from "../types";
import { METRICS, written } from "./metrics";
import type { Legend } from "./RangeView";

export function ComboTable({ hands, legend }: { hands: Hand[]; legend: Legend }) {
  const { cell_of } = useHome();
  const order = new Map(hands.map((hand, at) => [hand, at]));
  const [, ...measures] = METRICS;
  const columns: Column<Hand>[] = [
    {
      title: "Hand",
      isText: true,
      value: (hand) => order.get(hand),
      show: (hand) => (
        <>
          <Cards of={hand.hand} />
          {hand.untrained && <small title="Untrained"> ?</small>}
          {legend.actions.length > 0 && <Bar {...legend} mix={hand.strategy} />}
        </>
      ),
    },
    { title: "Weight", value: (hand) => hand.weight, show: (hand) => fixed(hand.weight) },
    ...measures.map(([measure, title]) => ({
      title,
      value: (hand: Hand) => hand[measure],
      show: (hand: Hand) => written(measure, hand[measure]),
    })),
    ...legend.actions.map((action, at) => ({
      title: legend.labels[at] ?? action,
      colour: legend.colours[at],
      value: (hand: Hand) => hand.strategy[action],
      show: (hand: Hand) => percent(hand.strategy[action]),
    })),
    ...legend.actions.map((action, at) => ({
      title: `EV ${legend.labels[at]?.toLowerCase()}`,
      value: (hand: Hand) => hand.action_evs[action],
      show: (hand: Hand) => fixed(hand.action_evs[action]),
    })),
  ];
  return (
    <Table
      label="Combos"
      rows={hands.filter((hand) => hand.weight > 0)}
      columns={columns}
      id={(hand) => hand.hand}
      onPick={(hand) => adjust({ hand: cell_of[hand.hand] })}
    />
  );
}
