import { useState } from "preact/hooks";
import { request } from "../api";
import { actionColours } from "../colours";
import { amount, bytes, SEATS } from "../format";
import { moveLabel } from "../holdem/line";
import { useLoad } from "../hooks";
import { Swatch } from "../parts/Bar";
import { Facts } from "../parts/Facts";
import { Problem, Waiting, Warnings } from "../parts/Status";
import { SolveButton } from "../solves/SolveButton";
import type { Step } from "../types";
import type { Spot } from "./document";

interface Outline {
  facts: Record<string, string>;
  memory: number;
  free: number;
  tree: Record<string, Step>;
}

const TYPING_MS = 150;

/** What a solve would take, and the button that starts it. */
export function Preview({ spot }: { spot: Spot }) {
  const load = () => request<Outline>("spot/preview", { spot });
  const { data, error, warnings, busy } = useLoad(JSON.stringify(spot), load, TYPING_MS);
  const { Spot: _, ...facts } = data?.facts ?? {};
  const needed = data?.memory ?? 0;
  const isTight = data && needed > data.free;
  return (
    <section class="panel sheet preview" aria-busy={busy}>
      <SolveButton label="Solve" path="spot" body={{ spot }} disabled={Boolean(error)} />
      <Problem error={error} />
      <Warnings
        texts={warnings.concat(isTight ? "That is more memory than is free. Use fewer sizes." : [])}
      />
      {!data && busy && <Waiting on={{}} />}
      {data && (
        <>
          <Facts facts={{ Memory: `${bytes(needed)} of ${bytes(data.free)} free`, ...facts }} />
          <h2>
            Tree <small>the same on every card</small>
          </h2>
          <div class="tree">
            <Branches tree={data.tree} line="" />
          </div>
        </>
      )}
    </section>
  );
}

function Branches({ tree, line }: { tree: Outline["tree"]; line: string }) {
  const [flipped, setFlipped] = useState<Record<string, boolean>>({});
  const step = tree[line];
  if (!step) return null;
  const colours = actionColours(step.moves.map((move) => move.action));
  return (
    <ul>
      {step.moves.map((move, at) => {
        const below = `${line} ${move.action}`.trim();
        const [next, isOpen] = [tree[below], flipped[move.action] ?? !line];
        return (
          <li key={move.action}>
            <button
              type="button"
              disabled={!next}
              aria-expanded={next && isOpen}
              onClick={() => setFlipped({ ...flipped, [move.action]: !isOpen })}
            >
              <Swatch colour={colours[at]} />
              <small>{SEATS[step.player ?? 0]}</small> {moveLabel(move)}{" "}
              {next && next.street !== step.street && (
                <small>
                  → {next.street}, pot {amount(next.pot)}
                </small>
              )}
            </button>
            {isOpen && <Branches tree={tree} line={below} />}
          </li>
        );
      })}
    </ul>
  );
}
