// What the grid can show, and on what scale.

import { fixed, percent, sum } from "../format";
import type { Cell, Hand, LineReport, Maybe, Numbers } from "../types";

export const METRICS = [
  ["strategy", "Strategy"],
  ["ev", "EV"],
  ["equity", "Equity"],
  ["realisation", "EQR"],
] as const;
export type Metric = (typeof METRICS)[number][0];
export type Measure = keyof Numbers;

export const written = (measure: Measure, value: Maybe | undefined) =>
  measure === "ev" ? fixed(value) : percent(value);

/** Short enough for a cell. */
export function brief(measure: Measure, value: Maybe): string {
  if (measure !== "ev" || value === null) return percent(value, 0);
  return fixed(value, Math.abs(value) >= 100 ? 0 : Math.abs(value) >= 10 ? 1 : 2);
}

/** The values that get the lowest colour and the highest. */
export function extent(measure: Measure, reports: LineReport[]): [number, number] {
  if (measure !== "ev") return [0, measure === "equity" ? 1 : 2];
  const evs = reports.flatMap((report) => report.grid.flat().flatMap((cell) => cell?.ev ?? []));
  return evs.length ? [Math.min(...evs), Math.max(...evs)] : [0, 1];
}

/** Classes of one kind add up, and a made hand and a draw must both fit. */
export function inClasses(report: LineReport, names: string[]): Hand[] {
  const [made, draws] = [report.made, report.draws].map((classes) =>
    classes.map((each) => each.name).filter((name) => names.includes(name)),
  );
  if (names.length && !made?.length && !draws?.length) return [];
  const fits = (list: string[] | undefined, name: string) => !list?.length || list.includes(name);
  return report.hands.filter((hand) => fits(made, hand.made) && fits(draws, hand.draw));
}

/** The mean of some hands by their shares, as every report takes it. */
export function mean(hands: Cell[], value: (hand: Cell) => Maybe | undefined): Maybe {
  const known = hands.filter((hand) => value(hand) != null);
  const share = sum(known.map((hand) => hand.share));
  return share ? sum(known.map((hand) => hand.share * (value(hand) ?? 0))) / share : null;
}

export const meanMix = (hands: Cell[], actions: string[]) =>
  Object.fromEntries(actions.map((name) => [name, mean(hands, (h) => h.strategy[name]) ?? 0]));

/** A cell, with only some of its combos. */
export function narrowed(report: LineReport, cell: Cell, all: Hand[], some: Hand[]): Cell | null {
  if (some.length === all.length) return cell;
  const weigh = (hands: Hand[]) => sum(hands.map((hand) => hand.weight));
  if (!weigh(some)) return null;
  const [equity, ev] = [mean(some, (hand) => hand.equity), mean(some, (hand) => hand.ev)];
  const isRealised = equity && ev !== null && cell.realisation !== null;
  return {
    ...cell,
    weight: (cell.weight * weigh(some)) / weigh(all),
    strategy: meanMix(some, report.actions),
    equity,
    ev,
    realisation: isRealised ? ev / (equity * report.pot) : null,
  };
}
