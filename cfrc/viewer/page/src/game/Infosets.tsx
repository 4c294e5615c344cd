import { url } from "../api";
import { seriesColour } from "../colours";
import { useGet, useKeys } from "../hooks";
import { Bar } from "../parts/Bar";
import { Choice } from "../parts/Choice";
import { Field } from "../parts/Field";
import { Waiting } from "../parts/Status";
import { adjust, change, changed, route } from "../route";
import { Infoset } from "./Infoset";
import type { GameProps } from "./KeyedGame";

interface Found {
  rows: { key: string; mix: [string, number][] }[];
  read: number;
  total: number;
}

/** Search one player's infosets by their keys. */
export function Infosets(game: GameProps) {
  const { source, about } = game;
  const player = Number(route().get("player")) || 0;
  const [text, start] = [route().get("find") ?? "", Number(route().get("from")) || 0];
  const typed = text.replaceAll("\\n", "\n");
  const found = useGet<Found>(url("search", { ...source, player, text: typed, start }));
  const { rows = [], read = 0, total = 0 } = found.data ?? {};
  const name = route().get("key") ?? (found.busy ? undefined : rows[0]?.key);
  useKeys((key) => {
    const way = { ArrowUp: -1, ArrowDown: 1 }[key];
    const next = way && rows[rows.findIndex((row) => row.key === name) + way];
    if (next) adjust({ key: next.key });
    return Boolean(next);
  });
  const count = (number: number) => number.toLocaleString("en");
  return (
    <div class="infosets">
      <section class="panel sheet" aria-busy={found.busy}>
        <Choice
          label="Player"
          value={player}
          options={about.players.map((each, at) => [at, each])}
          onPick={(to) => change({ player: to, key: null, from: null })}
        />
        <Field
          bare
          label="Search"
          hint="Search the keys; \n is a line break"
          value={text}
          onChange={(find) => adjust({ find: find || null, from: null, key: null })}
        />
        <nav class="list keys" aria-label="Infosets">
          {rows.map(({ key, mix }) => (
            <a key={key} href={changed({ key })} aria-current={key === name}>
              <code>{key.replaceAll("\n", "\\n") || "(blank)"}</code>
              <Bar
                actions={mix.map(([action]) => action)}
                colours={mix.map((_, at) => seriesColour(at))}
                mix={Object.fromEntries(mix)}
              />
            </a>
          ))}
          {!found.data && <Waiting on={found} />}
        </nav>
        <p class="row muted">
          {count(rows.length)} found in keys {count(Math.min(start + 1, read))} to {count(read)} of{" "}
          {count(total)}
          {read < total && (
            <a class="button push" href={changed({ from: read, key: null })}>
              Further
            </a>
          )}
        </p>
      </section>
      <section class="panel sheet node">
        {name !== undefined ? (
          <Infoset {...game} {...{ player, name }} />
        ) : (
          !found.busy && (
            <p class="state">No key here has that text. Try less of it, or another player.</p>
          )
        )}
      </section>
    </div>
  );
}
