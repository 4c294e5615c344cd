import { useRef, useState } from "preact/hooks";
import { capital } from "../format";
import { useHome } from "../home";
import { useStored } from "../hooks";
import { MixEditor } from "../parts/MixEditor";
import { SolveButton } from "../solves/SolveButton";
import type { Edit, Hand, LineReport, Mix, Source } from "../types";
import { meanMix } from "./metrics";
import type { Legend } from "./RangeView";

interface Draft {
  selected: string[];
  edited: Record<string, Mix>;
}
const NOTHING: Draft = { selected: [], edited: {} };

/** The combos that are selected and those that are edited, kept for each line. */
export function useLocks(source: Source, report: LineReport) {
  const { cell_of } = useHome();
  const [drafts, setDrafts] = useStored<Record<string, Draft>>(`locks ${source.version}`, {});
  const isAdding = useRef(true);
  const draft = drafts[report.line] ?? NOTHING;
  const update = (change: (draft: Draft) => Partial<Draft>) =>
    setDrafts((all) => {
      const old = all[report.line] ?? NOTHING;
      return { ...all, [report.line]: { ...old, ...change(old) } };
    });
  const marked = draft.selected.map((combo) => cell_of[combo] ?? "");
  const onStroke = (cell: string, isFirst: boolean) => {
    if (isFirst) isAdding.current = !marked.includes(cell);
    const own = report.hands.map((hand) => hand.hand).filter((combo) => cell_of[combo] === cell);
    update(({ selected }) => ({
      selected: selected
        .filter((combo) => !own.includes(combo))
        .concat(isAdding.current ? own : []),
    }));
  };
  return { ...draft, update, grid: { marked, edited: draft.edited, onStroke } };
}

interface Props {
  source: Source;
  report: LineReport;
  /** Those that the filter leaves. */
  hands: Hand[];
  legend: Legend;
  locks: ReturnType<typeof useLocks>;
}

export function LockEditor({ source, report, hands, legend, locks }: Props) {
  const [keepsRest, setKeepsRest] = useState(true);
  const { edited, update } = locks;
  const selected = hands
    .filter((hand) => locks.selected.includes(hand.hand))
    .map((hand) => ({
      ...hand,
      share: hand.share || 1e-12,
      strategy: edited[hand.hand] ?? hand.strategy,
    }));
  const select = (label: string, some: Hand[]) => (
    <button
      type="button"
      key={label}
      class="chip"
      onClick={() => update(() => ({ selected: some.map((hand) => hand.hand) }))}
    >
      {label}
    </button>
  );
  const play = (mix: Mix) =>
    update(() => ({
      edited: { ...edited, ...Object.fromEntries(selected.map((hand) => [hand.hand, mix])) },
    }));
  const here = { player: report.player, key: report.line };
  const byMix = Map.groupBy(Object.keys(edited), (combo) => JSON.stringify(edited[combo]));
  const edits: Edit[] = [...byMix].map(([mix, combos]) => ({
    ...here,
    strategy: JSON.parse(mix),
    hands: combos.join(","),
  }));
  const count = Object.keys(edited).length;
  return (
    <div class="sheet">
      <h2>
        1. Select hands <small>click or drag in the grid, or take a class</small>
      </h2>
      <div class="row wrap">
        {select("All", hands)}
        {select("None", [])}
        {[...report.made, ...report.draws].map(({ name }) =>
          select(
            capital(name),
            hands.filter((hand) => hand.made === name || hand.draw === name),
          ),
        )}
      </div>
      <h2>
        2. Set how they play <small>{selected.length} combos selected</small>
      </h2>
      <fieldset disabled={!selected.length}>
        <MixEditor {...legend} mix={meanMix(selected, legend.actions)} onChange={play} />
      </fieldset>
      <h2>
        3. Solve around the lock <small>{count} combos edited</small>
        {count > 0 && (
          <button type="button" class="chip" onClick={() => update(() => NOTHING)}>
            Undo all
          </button>
        )}
      </h2>
      <label>
        <input type="checkbox" checked={keepsRest} onChange={() => setKeepsRest(!keepsRest)} />
        Also lock the other hands here, as they play now
      </label>
      <SolveButton
        label="Lock and solve"
        path="pack"
        body={{ game: source.game, edits: keepsRest ? [here, ...edits] : edits }}
        disabled={!count}
      />
    </div>
  );
}
