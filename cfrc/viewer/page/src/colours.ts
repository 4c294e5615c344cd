// Colours differ in lightness as well as hue, and an action keeps its place in every bar.

/** Hold'em: larger bets are darker. */
export function actionColours(actions: string[]): string[] {
  const bets = actions.filter((action) => action.startsWith("b"));
  return actions.map((action) => {
    if (!bets.includes(action)) return action === "f" ? "var(--fold)" : "var(--passive)";
    const size = bets.length > 1 ? bets.indexOf(action) / (bets.length - 1) : 0.3;
    return `color-mix(in oklch, var(--large) ${100 * size}%, var(--small))`;
  });
}

export const seriesColour = (index: number) => `var(--series-${index % 7})`;

/** From 0, through a neutral half, to 1. */
export function heat(level: number): string {
  const strength = Math.min(200 * Math.abs(level - 0.5), 100).toFixed(0);
  return `color-mix(in oklab, var(${level < 0.5 ? "--low" : "--high"}) ${strength}%, var(--middle))`;
}

/** Bands side by side, as a background. */
export function bands(shares: number[], colours: string[], towards = "right"): string {
  let edge = 0;
  const stops = shares.map((share, at) => {
    edge += 100 * share;
    return `${colours[at]} 0 ${edge.toFixed(2)}%`;
  });
  return edge
    ? `linear-gradient(to ${towards} in srgb, ${stops}, transparent 0)`
    : solid("var(--idle)");
}

export const solid = (colour: string) => `linear-gradient(in srgb, ${colour} 0 0)`;

/** A grid cell that is filled from below. As a background, it costs no layout. */
export const filled = (image: string, part: number) => ({
  "--fill": `${image} bottom / 100% max(${(100 * part).toFixed(2)}%, ${part ? 1 : 0}px) no-repeat`,
});
