import { useState } from "preact/hooks";
import { post } from "../api";
import { fixed, significant } from "../format";
import { useTask } from "../hooks";
import { Facts } from "../parts/Facts";
import { SaveForm } from "../parts/SaveForm";
import { Problem, Warnings } from "../parts/Status";
import { link, route } from "../route";
import type { SolveStatus } from "../types";
import { Convergence } from "./Convergence";
import { SolveButton } from "./SolveButton";
import { useSolves } from "./solves";

const ENDINGS: Record<string, string> = {
  target: "Reached the target",
  interrupted: "Stopped",
  stalled: "Stalled",
};

const state = ({ stage, error, stopped_by }: SolveStatus) =>
  stage ? `${stage}…` : error ? "Failed" : (ENDINGS[stopped_by ?? ""] ?? "Stopped");

export function SolvePage() {
  const { all, error } = useSolves();
  const solve = all.find((each) => each.game === route().get("game")) ?? all.at(-1);
  if (!solve) {
    return (
      <div class="state">
        <Problem error={error} />
        Nothing has been solved since cfrc view started.
        <a href={link({ page: "spot" })}>Make a spot</a>
      </div>
    );
  }
  return (
    <main class="page solves">
      <nav class="panel list" aria-label="Solves">
        {all.toReversed().map((each) => (
          <a
            key={each.game}
            href={link({ page: "solve", game: each.game })}
            aria-current={each === solve}
          >
            <b>{each.title}</b>
            <small>
              {state(each)}
              {each.results > 0 && (each.saved_as ? ", saved" : ", not saved")}
            </small>
          </a>
        ))}
      </nav>
      <Progress key={solve.game} solve={solve} />
    </main>
  );
}

function Progress({ solve }: { solve: SolveStatus }) {
  const { game, stage, results, before } = solve;
  const [stopping, { refresh }] = [useTask(), useSolves()];
  const [keep, setKeep] = useState("");
  const [iterations = 0, seconds = 0, gap] = solve.checks.at(-1) ?? [];
  const target = Number.parseFloat(solve.target);
  const result = link({ page: "game", game, vs: before, ...solve.place });
  const next = solve.stopped_by === "target" ? target / 3 : target;
  return (
    <>
      <section class="panel sheet">
        <div class="row">
          <h1>{solve.title}</h1>
          <span class="badge" data-testid="state">
            {stage && <i class="spinner" />}
            {state(solve)}
          </span>
          <span class="push" />
          {stage && (
            <button type="button" onClick={() => stopping.run(() => post("solves/stop", { game }))}>
              Stop
            </button>
          )}
          {results > 0 && (
            <a class="button primary" href={result}>
              {before ? "Compare with before" : "See the strategy"}
            </a>
          )}
        </div>
        <Problem error={solve.error ?? stopping.error} />
        {solve.error && !results && (
          <p>Nothing was changed. Go back, mend what it names, and solve again.</p>
        )}
        <Warnings texts={solve.notices} />
        <Facts
          class="stats"
          facts={{
            [solve.origin ? "Gap of the re-solve" : "Exploitability"]:
              gap === undefined ? "–" : `${significant(gap)}%`,
            Iterations: iterations.toLocaleString("en"),
            Seconds: fixed(seconds, 1),
            ...(solve.device && { Device: solve.device.toUpperCase() }),
          }}
        />
        {!solve.origin && <Convergence checks={solve.checks} target={target} />}
      </section>
      <aside class="sheet">
        {stage ? (
          <p class="panel muted">
            You may close this tab, or look at other files. The solve goes on for as long as cfrc
            view runs.
          </p>
        ) : (
          results > 0 && (
            <>
              <section class="panel sheet">
                <h2>Save</h2>
                <SaveForm
                  path="solves/save"
                  body={{ game, keep: keep || null }}
                  suggestion={solve.title.replace(".cfrpack", "").replace(/,? /g, "-")}
                  suffix=".cfrpack"
                  onSaved={refresh}
                />
                {solve.can_go_on && solve.streets.length > 0 && (
                  <label class="field">
                    <span>Keep</span>
                    <select value={keep} onChange={(event) => setKeep(event.currentTarget.value)}>
                      <option value="">everything, so that it can be resumed</option>
                      {solve.streets.map((street) => (
                        <option key={street} value={street}>
                          up to the {street}: a far smaller file
                        </option>
                      ))}
                    </select>
                  </label>
                )}
              </section>
              {solve.can_go_on && (
                <section class="panel sheet">
                  <h2>Solve further</h2>
                  <SolveButton
                    label="Go on"
                    path="go-on"
                    body={{ game }}
                    target={String(Number(next.toPrecision(2)))}
                  />
                </section>
              )}
            </>
          )
        )}
      </aside>
    </>
  );
}
