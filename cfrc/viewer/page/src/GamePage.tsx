import { url } from "./api";
import { significant } from "./format";
import { Contents } from "./game/Contents";
import { KeyedGame } from "./game/KeyedGame";
import { Holdem } from "./holdem/Holdem";
import { useGet } from "./hooks";
import { Waiting } from "./parts/Status";
import { link, route } from "./route";
import { SolveButton } from "./solves/SolveButton";
import { useSolves } from "./solves/solves";
import type { About } from "./types";

function useGame(game: string | null) {
  const solve = useSolves().all.find((each) => each.game === game);
  const loaded = useGet<About>(game && url("game", { game, results: solve?.results }));
  const about = loaded.busy ? undefined : loaded.data;
  return { loaded, solve, about, source: game && about ? { game, version: about.version } : null };
}

/** Any pack or solve, perhaps beside an earlier one. */
export function GamePage() {
  const { loaded, solve, about, source } = useGame(route().get("game") || ".");
  const before = useGame(route().get("vs")).source;
  if (!about || !source) return <Waiting on={loaded} />;
  const { solved } = about;
  const whole = about.kind !== "holdem" ? "payoff range" : "pot";
  const title = (
    <div class="summary">
      <b title={source.game}>{solve?.title ?? source.game}</b>
      {solve?.origin && <a href={link({ page: "game", ...solve.origin })}>Back to the tree</a>}
      {solve && (
        <a class="badge" href={link({ page: "solve", game: solve.game })}>
          {solve.saved_as ? `saved as ${solve.saved_as}` : "not saved"}
        </a>
      )}
      {solved && (
        <span>
          Exploitability <b data-testid="exploitability">{significant(solved.percent)}%</b> of the{" "}
          {whole}
        </span>
      )}
    </div>
  );
  if (solved && about.kind === "holdem") {
    return <Holdem key={source.version} {...{ source, before, about, title }} />;
  }
  if (solved && about.has_keys) {
    return <KeyedGame key={source.game} {...{ source, before, about, title }} />;
  }
  return (
    <main class="page">
      {title}
      <section class="panel row">
        {solved ? (
          "This pack has no keys to show its strategy by. Compile it without --no-labels."
        ) : (
          <>
            This pack is not solved yet.
            <SolveButton path="pack" body={{ game: source.game, edits: [] }} label="Solve it" />
          </>
        )}
      </section>
      <Contents about={about} />
    </main>
  );
}
