// A player's range as text, whether the spot has it or names a file for it.

import { request } from "../api";
import { useLoad } from "../hooks";
import { asText, type Editing, isTable, read, type Spot } from "./document";

/** Writing one that came from a file writes into the spot all else that the file gave. */
export function useRangeText(seat: string, { spot, edit }: Editing) {
  const path = `ranges.${seat}`;
  const given = read(spot, path);
  const source = asText(read(spot, "ranges.solved") ?? read(spot, "ranges.libratus"));
  const file = source || (isTable(given) ? asText(given.file) : "");
  const asked = source
    ? { ranges: spot.ranges, board: asText(spot.board) }
    : { ranges: { [seat]: given }, board: "" };
  const loaded = useLoad<Spot>(file ? JSON.stringify(asked) : null, () =>
    request("spot/written-out", asked),
  );
  const found = loaded.data ?? {};
  const lacking = Object.fromEntries(Object.entries(found).filter(([key]) => !(key in spot)));
  const others = source ? { ...lacking, ranges: found.ranges } : {};
  return {
    file,
    error: loaded.error,
    text: asText(isTable(given) || source ? read(found, path) : given),
    write: (text: string) => edit({ ...others, [path]: text }),
  };
}
