import { useState } from "preact/hooks";
import { actionColours } from "../colours";
import { SEATS } from "../format";
import { useHome } from "../home";
import { Choice } from "../parts/Choice";
import { Warnings } from "../parts/Status";
import { adjust, change, chosen, route } from "../route";
import type { LineReport, Source } from "../types";
import { Actions } from "./Actions";
import { CellCombos } from "./CellCombos";
import { Classes } from "./Classes";
import { ComboTable } from "./ComboTable";
import { Comparison } from "./Comparison";
import { Grid, Scale } from "./Grid";
import { LockEditor, useLocks } from "./LockEditor";
import { moveLabel, type Shown } from "./line";
import { extent, inClasses, METRICS } from "./metrics";
import { TryBet } from "./TryBet";

interface Props {
  source: Source;
  shown: Shown;
  report: LineReport;
  chips: number;
}

/** A report's actions, as they are drawn. There are none if its player does not act. */
export interface Legend {
  actions: string[];
  labels: string[];
  colours: string[];
}

/** One player's range at one place: the grid, and beside it the details. */
export function RangeView({ source, shown, report, chips }: Props) {
  const { step, earlier } = shown;
  const { cell_of } = useHome();
  const [hovered, setHovered] = useState<string | null>(null);
  const locks = useLocks(source, report);
  const { actions } = report;
  const labels = actions.length ? step.moves.map((move) => moveLabel(move, chips)) : [];
  const legend = { actions, labels, colours: actionColours(actions) };
  const tabs = [
    ...(earlier ? ([["compare", "Compare"]] as const) : []),
    ["hands", "Hands"] as const,
    ["table", "Table"] as const,
    ...(actions.length ? [["lock", "Lock"] as const] : []),
    ...(actions.length && !report.limit ? [["bet", "Try a bet"] as const] : []),
  ];
  const tab = tabs.find(([name]) => name === route().get("tab"))?.[0] ?? tabs[0]?.[0];
  const metric = chosen("show", ["strategy", "ev", "equity", "realisation"]);
  const range = metric === "strategy" ? undefined : extent(metric, [report, earlier ?? report]);
  const isFull = route().has("full");
  const hands = inClasses(report, route().getAll("class"));
  // A pin outlasts the line and the filter, so it waits while its cell is empty.
  const pin = route().get("hand");
  const pinned = hands.some((hand) => cell_of[hand.hand] === pin) ? pin : null;
  const likeliest = hands.toSorted((a, b) => b.share - a.share)[0];
  const cell = pinned ?? hovered ?? cell_of[likeliest?.hand ?? ""] ?? "";
  const drawing = { metric, range, isFull, onHover: setHovered };
  const pinning = {
    marked: pinned ? [pinned] : [],
    onClick: (name: string) => adjust({ hand: name === pinned ? null : name }),
  };
  return (
    <div class="range">
      <section class="left">
        <div class="row">
          <Choice
            label="Player"
            value={report.player}
            options={SEATS.map((seat, at) => [at, at === step.player ? `${seat} to act` : seat])}
            onPick={(player) => change({ player })}
          />
          <Choice
            label="Show"
            value={metric}
            options={METRICS}
            onPick={(show) => change({ show })}
          />
          <label class="push muted">
            <input
              type="checkbox"
              checked={isFull}
              onChange={() => adjust({ full: isFull ? null : 1 })}
            />
            Full height
          </label>
        </div>
        {tab === "lock" ? (
          <Grid label="Range" {...{ report, hands, ...drawing }} {...locks.grid} />
        ) : (
          <Grid label="Range" {...{ report, hands, ...drawing, ...pinning }} />
        )}
        <Scale {...{ report, metric, range, isFull }} />
      </section>
      <section class="right">
        <Actions {...{ shown, report, legend }} />
        <Warnings texts={shown.mismatch ? [`Nothing to compare: ${shown.mismatch}`] : []} />
        <div class="panel tabbed">
          <Choice label="Details" value={tab} options={tabs} onPick={(to) => change({ tab: to })} />
          {tab === "hands" && (
            <div class="split">
              <CellCombos
                name={cell}
                hands={hands.filter((hand) => cell_of[hand.hand] === cell)}
                isPinned={Boolean(pinned)}
                legend={legend}
              />
              {report.made.length > 0 && <Classes {...{ report, legend, metric }} />}
            </div>
          )}
          {tab === "table" && <ComboTable {...{ hands, legend }} />}
          {tab === "lock" && <LockEditor {...{ source, report, hands, legend, locks }} />}
          {tab === "bet" && <TryBet {...{ source, step }} />}
          {tab === "compare" && earlier && (
            <Comparison {...{ report, earlier, legend, cell }}>
              <Grid
                label="Range before"
                report={earlier}
                hands={inClasses(earlier, route().getAll("class"))}
                {...{ ...drawing, ...pinning }}
              />
            </Comparison>
          )}
        </div>
      </section>
    </div>
  );
}
