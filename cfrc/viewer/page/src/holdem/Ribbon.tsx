import { useLayoutEffect, useRef } from "preact/hooks";
import { actionColours } from "../colours";
import { amount, capital, SEATS, words } from "../format";
import { Swatch } from "../parts/Bar";
import { Cards } from "../parts/Cards";
import type { Step } from "../types";
import { moveLabel, placeIn, taking } from "./line";

interface Props {
  steps: Step[];
  depth: number;
  chips: number;
}

/** Each place on the line, with all that could be done there. */
export function Ribbon({ steps, depth, chips }: Props) {
  const whole = words(steps.at(-1)?.line ?? "");
  const current = useRef<HTMLLIElement>(null);
  useLayoutEffect(() => {
    current.current?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }, [steps, depth]);
  const body = (step: Step, at: number) => {
    if (step.kind === "deal") {
      return (
        <a class="dealt" href={placeIn(whole, at)}>
          {whole[at] ? <Cards of={whole[at]} large /> : <span class="blank">?</span>}
        </a>
      );
    }
    const colours = actionColours(step.moves.map((move) => move.action));
    return (
      <div class="moves">
        {step.moves.map((move, number) => (
          <a
            key={move.action}
            href={taking(move.action, at)}
            class={whole[at] === move.action ? "taken" : ""}
          >
            <Swatch colour={colours[number]} />
            {moveLabel(move, chips)}
          </a>
        ))}
        {!step.moves.length && <span>{capital(step.kind)}</span>}
      </div>
    );
  };
  return (
    <ol class="ribbon" aria-label="Line">
      {steps.map((step, at) => (
        <li
          key={step.line}
          ref={at === depth ? current : undefined}
          class={at > depth ? "later" : ""}
          aria-current={at === depth ? "step" : undefined}
        >
          <a class="head" href={placeIn(whole, at)}>
            <b>{SEATS[step.player ?? -1] ?? (step.coming ? capital(step.street) : "End")}</b>
            <span title={step.player === null ? "Pot" : "Stack"}>
              {step.player === null && "pot "}
              {amount((step.stacks[step.player ?? -1] ?? step.pot) / chips)}
            </span>
          </a>
          {body(step, at)}
        </li>
      ))}
    </ol>
  );
}
