import { actionColours, bands, filled, heat, solid } from "../colours";
import { useHome } from "../home";
import { stroking } from "../parts/stroke";
import type { Hand, LineReport, Mix } from "../types";
import { brief, type Metric, meanMix, narrowed } from "./metrics";

interface Drawing {
  report: LineReport;
  metric: Metric;
  range?: [number, number];
  isFull: boolean;
}

interface Props extends Drawing {
  label: string;
  /** Those that the filter leaves. */
  hands: Hand[];
  marked: string[];
  /** Strategies to draw in place of some combos' own. */
  edited?: Record<string, Mix>;
  onHover: (cell: string) => void;
  onClick?: (cell: string) => void;
  onStroke?: (cell: string, isFirst: boolean) => void;
}

/** The 13 by 13 hands. A cell is as high as its weight, beside that of the fullest. */
export function Grid(props: Props) {
  const { report, metric, range, edited = {}, onClick, onStroke } = props;
  const { cells: square, cell_of, deck } = useHome();
  const isRow = report.grid.length === 1; // where a hand is one card
  const names = isRow ? [...new Set(deck.toReversed().map((card) => card.charAt(0)))] : square;
  const byCell = (hands: Hand[]) => Map.groupBy(hands, (hand) => cell_of[hand.hand]);
  const [all, some] = [byCell(report.hands), byCell(props.hands)];
  const cells = report.grid.flat();
  const fullest = Math.max(...cells.map((cell) => cell?.weight ?? 0));
  const colours = actionColours(report.actions);
  const draw = (name: string, at: number) => {
    const [whole, hands] = [cells[at], some.get(name) ?? []];
    const cell = whole && narrowed(report, whole, all.get(name) ?? [], hands);
    const value = cell && metric !== "strategy" ? cell[metric] : null;
    const isEdited = hands.some((hand) => edited[hand.hand]);
    const played = (hand: Hand) => ({ ...hand, strategy: edited[hand.hand] ?? hand.strategy });
    const mix = isEdited ? meanMix(hands.map(played), report.actions) : cell?.strategy;
    const shares = report.actions.map((action) => mix?.[action] ?? 0);
    const [low, high] = range ?? [0, 1];
    const level = value === null ? null : high > low ? (value - low) / (high - low) : 0.5;
    const background = level === null ? bands(range ? [] : shares, colours) : solid(heat(level));
    const isLocked = isEdited || hands.some((hand) => hand.locked);
    const kind = [!cell && "absent", cell?.untrained && "untrained", isLocked && "locked"];
    return (
      <button
        type="button"
        key={name}
        class={kind.filter(Boolean).join(" ")}
        data-hand={name}
        style={cell ? filled(background, props.isFull ? 1 : cell.weight / fullest) : undefined}
        disabled={!cell}
        aria-pressed={props.marked.includes(name)}
        onMouseEnter={() => props.onHover(name)}
        onFocus={() => props.onHover(name)}
        {...(onStroke
          ? stroking((isFirst) => cell && onStroke(name, isFirst))
          : { onClick: () => onClick?.(name) })}
      >
        <b>{name}</b>
        {cell && metric !== "strategy" && <span>{brief(metric, value)}</span>}
      </button>
    );
  };
  return (
    <fieldset class={isRow ? "grid ranks" : "grid"} aria-label={props.label}>
      {names.map(draw)}
      {!fullest && <p class="note">No hand gets here. Go back, and take another action.</p>}
    </fieldset>
  );
}

/** How to read the grid. */
export function Scale({ report, metric, range, isFull }: Drawing) {
  const ramp = `linear-gradient(to right, ${[0, 0.5, 1].map(heat)})`;
  return (
    <p class="scale">
      {range && metric !== "strategy" && (
        <span>
          {brief(metric, range[0])} <i class="ramp" style={{ background: ramp }} />{" "}
          {brief(metric, range[1])} {metric === "ev" && report.unit}
        </span>
      )}
      {!isFull && <span>Height: how much of the hand gets here</span>}
      {report.hands.some((hand) => hand.untrained && hand.weight) && (
        <span title="It gets here too seldom to have been trained. Ignore its strategy.">
          <i class="swatch untrained" /> Untrained
        </span>
      )}
      {report.hands.some((hand) => hand.locked) && (
        <span>
          <i class="swatch locked" /> Locked
        </span>
      )}
    </p>
  );
}
