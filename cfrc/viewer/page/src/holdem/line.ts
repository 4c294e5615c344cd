// The line in the address. `line` leads to what is shown, and `rest` is what was stepped back over.

import { get, url } from "../api";
import { amount, capital, words } from "../format";
import { changed, route } from "../route";
import type { LineReport, Move, Source, Step } from "../types";

export function readLine() {
  const [line, rest] = [words(route().get("line") ?? ""), words(route().get("rest") ?? "")];
  return { line, rest, whole: [...line, ...rest] };
}

/** The address of the place after so many words of a line, with the range of whoever acts. */
export const placeIn = (whole: string[], depth = whole.length) =>
  changed({
    line: whole.slice(0, depth).join(" ") || null,
    rest: whole.slice(depth).join(" ") || null,
    player: null,
  });

/** The address after taking this word at that depth. What followed is kept if it still can. */
export function taking(word: string, depth: number): string {
  const { whole } = readLine();
  return placeIn(whole[depth] === word ? whole : [...whole.slice(0, depth), word], depth + 1);
}

/** Another deal leaves the betting after it as it was, up to any later use of its cards. */
export function dealing(word: string, depth: number): string[] {
  const { whole } = readLine();
  const rest = whole.slice(depth + 1);
  const clash = rest.findIndex((later) => later.length === 2 && word.includes(later));
  return [...whole.slice(0, depth), word, ...(clash < 0 ? rest : rest.slice(0, clash))];
}

/** `chips` is how many make one unit of what is shown. */
export function moveLabel({ verb, amount: total }: Move, chips = 1): string {
  return capital(verb) + (total ? ` ${amount(total / chips)}` : "");
}

export interface Shown {
  steps: Step[];
  depth: number;
  step: Step;
  report?: LineReport;
  earlier?: LineReport;
  /** Why the solve before has nothing to compare here. */
  mismatch?: string;
}

export interface Wanted {
  source: Source;
  before: Source | null;
  whole: string[];
  depth: number;
  player: number | null;
  bb: boolean;
}

/** All that one screen needs, so that its parts change together. */
export async function loadShown({ source, before, whole, depth, player, bb }: Wanted) {
  const asked = { line: whole.slice(0, depth).join(" "), player, bb };
  const report = async (of: Source) =>
    (await get<LineReport | null>(url("line", { ...of, ...asked }))).result ?? undefined;
  const [{ result: steps }, own] = await Promise.all([
    get<Step[]>(url("steps", { ...source, line: whole.join(" ") })),
    report(source),
  ]);
  const step = steps[depth] ?? (steps.at(-1) as Step);
  const shown: Shown = { steps, step, depth: steps.indexOf(step), report: own };
  try {
    shown.earlier = before ? await report(before) : undefined;
  } catch (error) {
    shown.mismatch = (error as Error).message;
  }
  return { result: shown, warnings: [] };
}
