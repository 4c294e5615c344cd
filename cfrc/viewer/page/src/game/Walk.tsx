import { useState } from "preact/hooks";
import { get, url } from "../api";
import { chance, significant } from "../format";
import { useKeys, useLoad } from "../hooks";
import { Facts } from "../parts/Facts";
import { Field } from "../parts/Field";
import { Waiting } from "../parts/Status";
import { change, changed, route } from "../route";
import type { TreeNode } from "../types";
import { Infoset } from "./Infoset";
import type { GameProps } from "./KeyedGame";

interface Walked {
  nodes: TreeNode[];
  order: string[];
  branches: number;
}

const MANY = 60;

/** One history at a time, from the root down. */
export function Walk(game: GameProps) {
  const { source, about } = game;
  const [find, setFind] = useState("");
  const asked = route().getAll("path");
  const ask = (path: string[], text = "") =>
    get<Walked>(url("walk", { ...source, path, find: text }));
  const loaded = useLoad(JSON.stringify([source, asked, find]), async () => {
    const { result, warnings } = await ask(asked, find);
    return { result: { ...result, path: asked }, warnings };
  });
  const { nodes = [], order = [], branches = 0, path = [] } = loaded.data ?? {};
  const node = nodes.at(-1);
  const to = (next: string[]) => {
    setFind("");
    change({ path: next });
  };
  const sideways = async (way: number) => {
    const options = (await ask(path.slice(0, -1))).result.order;
    const other = options.at((options.indexOf(path.at(-1) ?? "") + way) % options.length);
    to([...path.slice(0, -1), other as string]);
  };
  useKeys((key) => {
    const often = (action: string) => node?.actions[action] ?? 0;
    const usual = order.toSorted((a, b) => often(b) - often(a))[0];
    const action = key === "ArrowRight" ? usual : order[Number(key) - 1];
    if (key === "Home" || key === "ArrowLeft") to(key === "Home" ? [] : asked.slice(0, -1));
    else if (loaded.busy) return false;
    else if (action !== undefined) to([...path, action]);
    else if (path.length && /^Arrow(Up|Down)$/.test(key)) sideways(key === "ArrowUp" ? -1 : 1);
    else return false;
    return true;
  });
  if (!node) {
    return (
      <Waiting on={loaded}>
        <a href={changed({ path: null })}>Go to the root</a>
      </Waiting>
    );
  }
  const who = (at: TreeNode) => about.players[at.actor] ?? (at.payoffs.length ? "End" : "Chance");
  return (
    <>
      <ol class="ribbon short" aria-label="Path">
        {nodes.map((each, at) => (
          <li
            key={path.slice(0, at).join("\0") + at}
            aria-current={each === node ? "step" : undefined}
          >
            <a href={changed({ path: path.slice(0, at) })}>
              <small>{who(each)}</small>
              <b>{path[at] ?? (each.payoffs.length ? "payoffs" : "to move")}</b>
            </a>
          </li>
        ))}
      </ol>
      <section class="panel sheet node" aria-busy={loaded.busy}>
        {node.key !== null ? (
          <Infoset
            {...game}
            player={node.actor}
            name={node.key}
            history={node.reach}
            onAction={(action) => to([...path, action])}
          />
        ) : (
          <>
            <div class="row">
              <h1>{node.payoffs.length ? "The game is over" : "Chance moves"}</h1>
              <Facts class="stats push" facts={{ "This history": chance(node.reach) }} />
            </div>
            <Facts
              class="stats"
              facts={Object.fromEntries(
                node.payoffs.map((payoff, at) => [
                  `${about.players[at]} gets`,
                  significant(payoff, 6),
                ]),
              )}
            />
            {branches > MANY && (
              <Field
                label={`Find among ${branches.toLocaleString("en")} outcomes`}
                value={find}
                onChange={setFind}
              />
            )}
            <div class="outcomes">
              {order.map((action) => (
                <button type="button" key={action} onClick={() => to([...path, action])}>
                  <b>{action}</b> <small>{chance(node.actions[action])}</small>
                </button>
              ))}
            </div>
          </>
        )}
      </section>
    </>
  );
}
