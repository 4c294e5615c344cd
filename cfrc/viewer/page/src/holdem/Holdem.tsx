import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { amount, capital, chance, SEATS } from "../format";
import { Contents } from "../game/Contents";
import { useLoad } from "../hooks";
import { Cards, toggled } from "../parts/Cards";
import { Choice } from "../parts/Choice";
import { Facts } from "../parts/Facts";
import { Busy, Late, Waiting } from "../parts/Status";
import { change, chosen, go, route } from "../route";
import type { About, Source, Step } from "../types";
import { Filter } from "./Classes";
import { DealView } from "./DealView";
import { useLineKeys } from "./keys";
import { dealing, loadShown, placeIn, readLine, type Shown, type Wanted } from "./line";
import { RangeView } from "./RangeView";
import { Ribbon } from "./Ribbon";
import { Runouts } from "./Runouts";

const RESTING_MS = 30;
const READING_MS = 100; // before the next places are fetched

interface Props {
  source: Source;
  before: Source | null;
  about: About;
  title: ComponentChildren;
}

export function Holdem({ source, before, about, title }: Props) {
  const { line, whole } = readLine();
  const bb = route().has("bb") && Boolean(about.big_blind);
  const seat = ["0", "1"].indexOf(route().get("player") ?? "");
  const player = seat < 0 ? null : seat;
  const wanted: Wanted = { source, before, whole, depth: line.length, player, bb };
  const loaded = useLoad<Shown>(JSON.stringify(wanted), () => loadShown(wanted));
  const [shown, settled] = [loaded.data, loaded.busy ? undefined : loaded.data];
  const [picked, setPicked] = useState<string[]>([]);
  const body = useRef<ComponentChildren>(null);
  const pick = (card: string) => {
    const cards = toggled(picked, card);
    const isWhole = shown && cards.length === shown.step.coming;
    setPicked(isWhole ? [] : cards);
    if (isWhole) go(placeIn(dealing(cards.join(""), shown.depth)));
  };
  const pointing = useRef(0);
  /** Fetch the card that the pointer rests on, unless that would start a solve. */
  const point = (card: string) => {
    clearTimeout(pointing.current);
    if (shown?.step.coming !== 1 || shown.step.resolved) return;
    pointing.current = setTimeout(() => fetchAhead(wanted, dealing(card, shown.depth)), RESTING_MS);
  };
  useLineKeys(settled, pick);
  useReadAhead(wanted, settled);
  if (!shown) {
    return (
      <Waiting on={loaded}>
        <a href={placeIn([])}>Go to the start of the spot</a>
      </Waiting>
    );
  }
  const { step, steps, report } = shown;
  const chips = (bb && about.big_blind) || 1;
  const lastDeal = steps.slice(0, shown.depth).findLastIndex((each) => each.kind === "deal");
  const hasRunouts = steps[lastDeal]?.coming === 1 && step.kind !== "deal";
  const asked = chosen("view", ["range", "runouts", "pack"]);
  const view = asked === "runouts" && !hasRunouts ? "range" : asked;
  const inBb = bb ? " bb" : "";
  // While the next place loads, this one stays as it was drawn.
  if (!loaded.busy || !body.current)
    body.current =
      view === "pack" ? (
        <Contents about={about} />
      ) : view === "runouts" ? (
        <Runouts {...{ source, shown, bb, chips }} deal={lastDeal} />
      ) : report ? (
        <RangeView {...{ source, shown, report, chips }} />
      ) : (
        <DealView {...{ source, shown, bb, chips, picked }} onPick={pick} onPoint={point} />
      );
  return (
    <main class="holdem" aria-busy={loaded.busy} data-line={step.line}>
      {title}
      <Ribbon {...{ steps, chips }} depth={shown.depth} />
      <div class="situation">
        {step.board ? <Cards of={step.board} large /> : <h1>{capital(steps[0]?.street ?? "")}</h1>}
        <Facts
          class="stats"
          facts={{
            Pot: amount(step.pot / chips) + inBb,
            ...Object.fromEntries(
              step.stacks.map((stack, at) => [`${SEATS[at]} stack`, amount(stack / chips) + inBb]),
            ),
            ...(report && { "Line played": chance(report.reach) }),
          }}
        />
        {report?.resolved && (
          <span class="badge" title="The pack leaves this street out, so it was solved just now.">
            Solved on demand
          </span>
        )}
        {report?.untrained && (
          <span class="badge warning" title="Play gets here too seldom. Ignore its strategy.">
            Untrained line
          </span>
        )}
        <Filter />
        {loaded.busy && <Busy doing={step.resolved ? "Solving this street…" : "Loading…"} />}
        {loaded.busy && step.resolved && (
          <Late ms={3000}>
            <small>The first solve on a machine also compiles kernels.</small>
          </Late>
        )}
        <span class="push" />
        {about.big_blind ? (
          <Choice
            label="Units"
            value={bb}
            options={[
              [false, "Chips"],
              [true, "Big blinds"],
            ]}
            onPick={(on) => change({ bb: on ? 1 : null })}
          />
        ) : (
          <span class="muted">Amounts in chips</span>
        )}
        <Choice
          label="View"
          value={view}
          options={[
            ["range", "This node"],
            ...(hasRunouts ? [["runouts", `Every ${step.street}`] as const] : []),
            ["pack", "Pack"],
          ]}
          onPick={(to) => change({ view: to })}
        />
      </div>
      {body.current}
    </main>
  );
}

const fetchAhead = (wanted: Wanted, whole: string[]) =>
  loadShown({ ...wanted, whole, depth: whole.length }).catch(() => {});

/** One river stands for all, since a large pack solves a line's rivers together. */
function nextWords({ moves, cards, street, resolved }: Step): string[] {
  const isSolved = resolved && street === "river" && cards.length;
  return isSolved ? cards.slice(0, 1) : moves.map((move) => move.action).toReversed();
}

/** While this place is read, fetch those one action on. */
function useReadAhead(wanted: Wanted, shown: Shown | undefined) {
  useEffect(() => {
    let isWanted = true;
    const timer = setTimeout(async () => {
      for (const action of shown ? nextWords(shown.step) : []) {
        const whole = [...wanted.whole.slice(0, wanted.depth), action];
        if (isWanted) await fetchAhead(wanted, whole);
      }
    }, READING_MS);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [shown]);
}
