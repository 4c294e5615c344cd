import { useEffect, useRef, useState } from "preact/hooks";
import { post, request } from "../api";
import { filled, solid } from "../colours";
import { amount, percent } from "../format";
import { useHome } from "../home";
import { useLoad } from "../hooks";
import { Problem, Warnings } from "../parts/Status";
import { stroking } from "../parts/stroke";
import type { Editing } from "./document";
import { useRangeText } from "./range";

interface RangeGrid {
  text: string;
  weights: number[];
  combos: number;
  share: number;
}

/** One player's range, as a grid to paint and as text. The server reads and writes the text. */
export function RangePainter({ seat, ...editing }: Editing & { seat: string }) {
  const { cells } = useHome();
  const { text, write, file, error } = useRangeText(seat.toLowerCase(), editing);
  const grid = useLoad<RangeGrid>(`${seat} ${text}`, () =>
    request("spot/range", { text, strokes: {} }),
  );
  const [brush, setBrush] = useState(100);
  // Strokes are drawn at once, and go on being drawn until the text has caught up with them.
  const [wet, setWet] = useState<Record<string, number>>({});
  const paint = useRef(1);
  const sent = useRef(0);
  const weightOf = (cell: string, at: number) => wet[cell] ?? grid.data?.weights[at] ?? 0;
  const isDry = cells.every(
    (cell, at) => Math.abs(weightOf(cell, at) - (grid.data?.weights[at] ?? 0)) < 1e-9,
  );
  useEffect(() => {
    if (!Object.keys(wet).length) return;
    const turn = ++sent.current;
    post<RangeGrid>("spot/range", { text, strokes: wet }).then(
      (painted) => turn === sent.current && write(painted.text),
      () => setWet({}),
    );
  }, [wet]);
  useEffect(() => {
    if (isDry && !grid.busy && Object.keys(wet).length) setWet({});
  }, [isDry, grid.busy, wet]);
  const touch = (cell: string, at: number, isFirst: boolean) => {
    if (isFirst)
      paint.current = Math.abs(weightOf(cell, at) - brush / 100) < 1e-6 ? 0 : brush / 100;
    setWet((old) => ({ ...old, [cell]: paint.current }));
  };
  const replace = (whole: string) => {
    sent.current++;
    setWet({});
    write(whole);
  };
  return (
    <section class="panel sheet" aria-label={`${seat} range`}>
      <div class="row">
        <h2>
          {seat}{" "}
          {grid.data && (
            <small>
              {amount(grid.data.combos)} combos, {percent(grid.data.share)}
            </small>
          )}
        </h2>
        <label class="push muted brush">
          Paint
          <input
            type="range"
            aria-label="Weight"
            min={5}
            step={5}
            value={brush}
            onInput={(event) => setBrush(event.currentTarget.valueAsNumber)}
          />
          <b>{brush}%</b>
        </label>
        <button type="button" class="chip" onClick={() => replace("random")}>
          All
        </button>
        <button type="button" class="chip" onClick={() => replace("")}>
          Clear
        </button>
      </div>
      <div class="grid paint">
        {cells.map((cell, at) => (
          <button
            type="button"
            key={cell}
            data-hand={cell}
            class={weightOf(cell, at) ? "" : "absent"}
            style={filled(solid("var(--fold)"), weightOf(cell, at))}
            title={percent(weightOf(cell, at), 0)}
            {...stroking((isFirst) => touch(cell, at, isFirst))}
          >
            <b>{cell}</b>
          </button>
        ))}
      </div>
      <textarea
        aria-label={`${seat} range as text`}
        rows={3}
        spellcheck={false}
        value={text}
        placeholder="Paste a range from PioSOLVER, GTO+, GTO Wizard, Monker or Equilab"
        onInput={(event) => replace(event.currentTarget.value)}
      />
      {file && (
        <small class="muted">
          From {file}. An edit copies it here, and leaves the file as it is.
        </small>
      )}
      <Problem error={error ?? grid.error} />
      <Warnings texts={grid.warnings} />
    </section>
  );
}
