// The form as it was before each change, for as long as the tab is open.

import type { Spot } from "./document";

const PAUSE_MS = 1000;
const MOST_STEPS = 200;
const past: Spot[] = [];
let last = { field: "", at: 0 };

/** Changes to one field with no pause between them, as in typing, are one step. */
export function remember(spot: Spot, field = "") {
  const at = performance.now();
  if (!field || field !== last.field || at - last.at > PAUSE_MS) past.push(spot);
  if (past.length > MOST_STEPS) past.shift();
  last = { field, at };
}

export const canUndo = () => past.length > 0;

export function undone(): Spot | undefined {
  last = { field: "", at: 0 };
  return past.pop();
}
