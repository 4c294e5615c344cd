import { actionColours } from "../colours";
import { amount, percent, SEATS } from "../format";
import { METRICS, written } from "../holdem/metrics";
import { Bar } from "../parts/Bar";
import { Cards, cardsIn } from "../parts/Cards";
import { type Column, sorted, Table } from "../parts/Table";
import type { BoardRow, BoardsReport } from "../types";

export interface BoardsProps {
  report: BoardsReport;
  rows: BoardRow[];
  /** The cards that tell a row from the others. */
  name: (row: BoardRow) => string;
  onPick: (row: BoardRow) => void;
  /** How many make one unit of what is shown. */
  chips?: number;
}

const VERBS: Record<string, string> = { f: "Fold", x: "Check", c: "Call" };
const RANKS = "23456789TJQKA";

/** A report has only the actions' words. */
export const actionLabel = (action: string, actions: string[], chips = 1) =>
  VERBS[action] ??
  `${actions.includes("f") ? "Raise" : "Bet"} ${amount(Number(action.slice(1)) / chips)}`;

function columnsOf({ actions }: BoardsReport, chips = 1, name = (row: BoardRow) => row.board) {
  const colours = actionColours(actions);
  const [, ...measures] = METRICS;
  const columns: Column<BoardRow>[] = [
    {
      title: "Board",
      isText: true,
      value: (row) =>
        cardsIn(row.board)
          .map((card) => 30 - RANKS.indexOf(card.charAt(0)))
          .join(),
      show: (row) => (
        <>
          {cardsIn(row.board).length ? <Cards of={name(row)} /> : <b>{row.board}</b>}
          {row.untrained && <small title="Untrained"> ?</small>}
          {actions.length > 0 && <Bar {...{ actions, colours }} mix={row.frequencies} />}
        </>
      ),
    },
    ...actions.map((action, at) => ({
      title: actionLabel(action, actions, chips),
      colour: colours[at],
      value: (row: BoardRow) => row.frequencies[action],
      show: (row: BoardRow) => percent(row.frequencies[action]),
    })),
    ...SEATS.flatMap((seat, player) =>
      measures.map(([measure, title]) => ({
        title: `${seat} ${title}`,
        value: (row: BoardRow) => row[measure][player],
        show: (row: BoardRow) => written(measure, row[measure][player]),
      })),
    ),
    { title: "Share", value: (row) => row.share, show: (row) => percent(row.share) },
  ];
  return columns;
}

export const inTableOrder = (report: BoardsReport, rows: BoardRow[], chips = 1) =>
  sorted("Boards", rows, columnsOf(report, chips));

export function BoardsTable({ report, rows, name, onPick, chips }: BoardsProps) {
  return (
    <section class="panel flush rows">
      <Table
        label="Boards"
        {...{ rows, onPick }}
        columns={columnsOf(report, chips, name)}
        id={(row) => row.board}
        total={{ ...report.mean, board: "Mean of all" }}
      />
    </section>
  );
}
