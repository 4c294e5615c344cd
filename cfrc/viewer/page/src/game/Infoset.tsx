import { useState } from "preact/hooks";
import { url } from "../api";
import { seriesColour } from "../colours";
import { chance, fixed, percent } from "../format";
import { useGet } from "../hooks";
import { Swatch } from "../parts/Bar";
import { Facts } from "../parts/Facts";
import { MixEditor } from "../parts/MixEditor";
import { Busy, Problem, Waiting } from "../parts/Status";
import { type Column, Table } from "../parts/Table";
import { changed } from "../route";
import { SolveButton } from "../solves/SolveButton";
import type { InfosetReport, Mix } from "../types";
import type { GameProps } from "./KeyedGame";

interface Props extends GameProps {
  player: number;
  name: string;
  /** In a walk, the reach of the history that led here. */
  history?: number;
  onAction?: (action: string) => void;
}

type Action = { name: string; probability: number; after: string[] };

/** One infoset: its strategy, what each action is worth, and the player's way there and on. */
export function Infoset({ source, before, about, player, name, history, onAction }: Props) {
  const asked = { player, key: name };
  const play = useGet<{ before: [string, string][]; actions: Action[] }>(
    url("infoset", { ...source, ...asked }),
  );
  const valued = useGet<InfosetReport>(url("values", { ...source, ...asked }));
  const compared = useGet<InfosetReport>(before && url("values", { ...before, ...asked }));
  if (!play.data) return <Waiting on={play}>Pick another infoset.</Waiting>;
  const [report, earlier] = [valued, compared].map((each) => (each.busy ? undefined : each.data));
  const { actions } = play.data;
  const largest = Math.max(...actions.map((each) => Math.abs(report?.values[each.name] ?? 0)));
  const decimals = Math.min(Math.max(4 - Math.floor(Math.log10(Math.max(largest, 1e-6))), 0), 8);
  const colour = (action: Action) => seriesColour(actions.indexOf(action));
  const numbers = (
    suffix: string,
    mix?: Mix,
    values?: InfosetReport["values"],
  ): Column<Action>[] => [
    {
      title: `Probability${suffix}`,
      value: (a) => mix?.[a.name],
      show: (a) => percent(mix?.[a.name]),
    },
    {
      title: `Value${suffix}`,
      value: (a) => values?.[a.name],
      show: (a) => fixed(values?.[a.name], decimals),
    },
  ];
  const mix = Object.fromEntries(actions.map((action) => [action.name, action.probability]));
  const keyLink = (key: string) => (
    <a key={key} class="key" href={changed({ view: "infosets", player, key })}>
      {key || "(blank)"}
    </a>
  );
  return (
    <>
      <div class="row">
        <h1>{about.players[player]} at</h1>
        <code class="key" data-testid="key">
          {name || "(blank)"}
        </code>
        {report?.locked && <span class="badge">Locked</span>}
        {valued.busy && <Busy doing="Working out the values, once for the whole game…" />}
        <Facts
          class="stats push"
          facts={{
            ...(history !== undefined && { "This history": chance(history) }),
            "Infoset's reach": chance(report?.reach),
          }}
        />
      </div>
      <Problem error={valued.error} />
      <Table
        label="Actions"
        rows={actions}
        id={(action) => action.name}
        onPick={onAction && ((action) => onAction(action.name))}
        columns={[
          {
            title: "Action",
            isText: true,
            value: (action) => action.name,
            show: (action) => [<Swatch key="" colour={colour(action)} />, action.name],
          },
          {
            title: "Strategy",
            isText: true,
            value: (action) => -action.probability,
            show: (action) => (
              <span class="meter">
                <i style={{ width: `${100 * action.probability}%`, background: colour(action) }} />
              </span>
            ),
          },
          ...numbers("", mix, report?.values),
          ...(earlier ? numbers(" before", earlier.strategy, earlier.values) : []),
        ]}
      />
      <p class="muted">A value is the player's expected payoff from taking that action here.</p>
      {!onAction && (
        <div class="links">
          {play.data.before.length > 0 && <h2>The player's way here</h2>}
          <div class="row wrap">
            {play.data.before.map(([key, action]) => [keyLink(key), `${action} →`])}
          </div>
          {actions.some((action) => action.after.length) && <h2>Where they may act next</h2>}
          {actions.map(
            (action) =>
              action.after.length > 0 && (
                <div key={action.name} class="row wrap">
                  <b>{action.name} →</b>
                  {action.after.map(keyLink)}
                </div>
              ),
          )}
        </div>
      )}
      <WhatIf
        key={`${play.busy} ${name}`}
        game={source.game}
        {...{ asked, mix }}
        actions={actions.map((each) => each.name)}
      />
    </>
  );
}

function WhatIf(props: { game: string; asked: object; mix: Mix; actions: string[] }) {
  const { game, asked, actions } = props;
  const [mix, setMix] = useState<Mix | null>(null);
  if (!mix) {
    return (
      <div class="row">
        <button type="button" onClick={() => setMix(props.mix)}>
          Lock this infoset…
        </button>
      </div>
    );
  }
  const colours = actions.map((_, at) => seriesColour(at));
  return (
    <>
      <MixEditor {...{ actions, colours, mix }} labels={actions} onChange={setMix} />
      <SolveButton
        label="Lock and solve"
        path="pack"
        target="0.01"
        body={{ game, edits: [{ ...asked, strategy: mix }] }}
      />
    </>
  );
}
