import { sum } from "../format";
import type { Mix } from "../types";
import { Swatch } from "./Bar";
import { Field } from "./Field";

interface Props {
  actions: string[];
  labels: string[];
  colours: string[];
  mix: Mix;
  onChange: (mix: Mix) => void;
}

/** A slider for each action. The others give way, so that the mix always sums to 1. */
export function MixEditor({ actions, labels, colours, mix, onChange }: Props) {
  const set = (moved: string, text: string) => {
    const share = actions.length > 1 ? Math.min(Math.max(Number(text) / 100 || 0, 0), 1) : 1;
    const rest = sum(actions.map((action) => (action === moved ? 0 : (mix[action] ?? 0))));
    const part = (action: string) => (rest ? (mix[action] ?? 0) / rest : 1 / (actions.length - 1));
    const shares = actions.map((each) => [each, each === moved ? share : (1 - share) * part(each)]);
    onChange(Object.fromEntries(shares));
  };
  return (
    <div class="mixer">
      {actions.map((action, at) => {
        const shown = String(Math.round(1000 * (mix[action] ?? 0)) / 10);
        return (
          <div key={action}>
            <span>
              <Swatch colour={colours[at]} />
              {labels[at]}
            </span>
            <input
              type="range"
              aria-label={`${labels[at]} slider`}
              value={shown}
              onInput={(event) => set(action, event.currentTarget.value)}
            />
            <Field
              bare
              label={`${labels[at]} %`}
              value={shown}
              onChange={(to) => set(action, to)}
            />
            %
          </div>
        );
      })}
    </div>
  );
}
