import type { ComponentChildren } from "preact";
import { get, url } from "../api";
import { BoardsChart } from "../boards/BoardsChart";
import { BoardsTable, inTableOrder } from "../boards/BoardsTable";
import { words } from "../format";
import { useLoad } from "../hooks";
import { cardsIn } from "../parts/Cards";
import { Waiting } from "../parts/Status";
import { adjust, go, route } from "../route";
import type { BoardRow, BoardsReport, Source } from "../types";
import { dealing, placeIn, type Shown } from "./line";

const PASSING_MS = 150; // whoever deals at once needs no report

interface Props {
  source: Source;
  shown: Shown;
  bb: boolean;
  chips: number;
  /** The depth of the deal that it is over. */
  deal: number;
  children?: ComponentChildren;
}

/** This line on every turn or river card. */
export function Runouts({
  source,
  shown: { step, steps, depth },
  bb,
  chips,
  deal,
  children,
}: Props) {
  const line = words(step.line).toSpliced(deal, 1, "*").join(" ");
  const street = words(line).slice(0, deal).join(" ") || "root";
  const isAsked = !step.resolved || route().get("every") === street;
  const loaded = useLoad<BoardsReport>(
    isAsked ? url("cards", { ...source, line, bb }) : null,
    get,
    PASSING_MS,
  );
  const report = loaded.busy ? undefined : loaded.data;
  const known = cardsIn(steps[deal]?.board ?? "");
  const name = (row: BoardRow) => cardsIn(row.board).find((card) => !known.includes(card)) ?? "";
  const onPick = (row: BoardRow) => {
    go(placeIn(dealing(name(row), deal), Math.max(depth, deal + 1)));
    adjust({ view: null });
  };
  const count = steps[deal]?.cards.length;
  return (
    <div class={children ? "report" : "report plain"}>
      {children}
      {report ? (
        <>
          <BoardsChart
            {...{ report, name, onPick, chips }}
            rows={inTableOrder(report, report.rows, chips)}
          />
          <BoardsTable {...{ report, name, onPick, chips }} rows={report.rows} />
        </>
      ) : (
        <section class="panel chart">
          {isAsked ? (
            <Waiting on={loaded} doing={`Working through ${count} cards…`}>
              Pick a card to go on.
            </Waiting>
          ) : (
            <p class="state">
              The pack leaves the {step.street} out, so a report must solve each card first.
              <button type="button" onClick={() => adjust({ every: street })}>
                Solve all {count} cards
              </button>
            </p>
          )}
        </section>
      )}
    </div>
  );
}
