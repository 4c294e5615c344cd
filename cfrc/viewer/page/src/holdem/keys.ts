// The keyboard moves through the tree.

import { useRef } from "preact/hooks";
import { words } from "../format";
import { useKeys } from "../hooks";
import { adjust, change, go } from "../route";
import { dealing, placeIn, readLine, type Shown, taking } from "./line";
import type { Metric } from "./metrics";

const METRIC_KEYS: Record<string, Metric> = {
  s: "strategy",
  e: "ev",
  q: "equity",
  r: "realisation",
};

/** `shown` is undefined while the next place loads. */
export function useLineKeys(shown: Shown | undefined, onCard?: (card: string) => void) {
  const lastKey = useRef("");
  useKeys((key) => {
    const card = lastKey.current.toUpperCase() + key.toLowerCase();
    lastKey.current = key;
    const address = along(key) ?? (shown && branching(key, shown));
    if (address) go(address);
    else if (shown?.step.kind === "deal" && key.length === 1 && key.toLowerCase() !== "p") {
      if (shown.step.cards.includes(card)) onCard?.(card);
      else return false;
    } else if (METRIC_KEYS[key.toLowerCase()]) change({ show: METRIC_KEYS[key.toLowerCase()] });
    else if (key.toLowerCase() === "p") change({ player: 1 - (shown?.report?.player ?? 1) });
    else if (key === "Escape") adjust({ hand: null, class: null });
    else return false;
    return true;
  });
}

function along(key: string): string | undefined {
  const { line, rest, whole } = readLine();
  if (key === "Home") return placeIn(whole, 0);
  if (key === "ArrowLeft") return placeIn(whole, Math.max(line.length - 1, 0));
  if (key === "ArrowRight" && rest.length) return placeIn(whole, line.length + 1);
}

function branching(key: string, { steps, step, depth, report }: Shown): string | undefined {
  const often = (action: string) => report?.frequencies[action] ?? 0;
  const actions = step.moves.map((move) => move.action);
  const usual = actions.toSorted((a, b) => often(b) - often(a))[0];
  const action = key === "ArrowRight" ? usual : actions[Number(key) - 1];
  if (action) return taking(action, depth);
  const [above, way] = [steps[depth - 1], { ArrowUp: -1, ArrowDown: 1 }[key]];
  if (!above || !way || above.coming > 1) return;
  const options = above.coming ? above.cards.toReversed() : above.moves.map((move) => move.action);
  const at = options.indexOf(words(step.line).at(-1) ?? "") + way;
  const other = options.at(at % options.length) as string;
  return above.coming ? placeIn(dealing(other, depth - 1), depth) : taking(other, depth - 1);
}
