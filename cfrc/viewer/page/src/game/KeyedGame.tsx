import type { ComponentChildren } from "preact";
import { significant } from "../format";
import { Choice } from "../parts/Choice";
import { Facts } from "../parts/Facts";
import { change, route } from "../route";
import type { About, Source } from "../types";
import { Contents } from "./Contents";
import { Infosets } from "./Infosets";
import { Walk } from "./Walk";

export interface GameProps {
  source: Source;
  before: Source | null;
  about: About;
}

/** Any game but a hold'em spot. */
export function KeyedGame({ title, ...game }: GameProps & { title: ComponentChildren }) {
  const { about } = game;
  const values = about.solved?.values ?? [about.solved?.value];
  const views = [
    ...(about.has_tree ? [["tree", "Walk the tree"] as const] : []),
    ["infosets", "Infosets"] as const,
    ["pack", "Pack"] as const,
  ];
  const view = views.find(([name]) => name === route().get("view"))?.[0] ?? views[0]?.[0];
  return (
    <main class="page">
      {title}
      <div class="situation">
        <h1>{about.title || "Untitled game"}</h1>
        <Facts
          class="stats"
          facts={{
            Players: about.players.length,
            [values.length > 1 ? "Values" : `Value to ${about.players[0]}`]: values
              .map((value) => significant(value, 5))
              .join(", "),
            Iterations: significant(about.solved?.iterations, 15),
          }}
        />
        <span class="push" />
        <Choice label="View" value={view} options={views} onPick={(to) => change({ view: to })} />
      </div>
      {view === "tree" && <Walk {...game} />}
      {view === "infosets" && <Infosets {...game} />}
      {view === "pack" && <Contents about={about} />}
    </main>
  );
}
