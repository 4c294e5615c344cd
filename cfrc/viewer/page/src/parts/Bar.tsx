import { bands } from "../colours";
import { percent } from "../format";
import type { Maybe } from "../types";

interface Props {
  actions: string[];
  colours: string[];
  mix: Record<string, Maybe>;
}

/** A strategy, with a band for each action. */
export function Bar({ actions, colours, mix }: Props) {
  const shares = actions.map((action) => mix[action] ?? 0);
  const title = actions.map((action, at) => `${action} ${percent(shares[at])}`).join(", ");
  return <span class="bar" title={title} style={{ background: bands(shares, colours) }} />;
}

export const Swatch = ({ colour }: { colour?: string }) => (
  <i class="swatch" style={{ background: colour }} />
);
