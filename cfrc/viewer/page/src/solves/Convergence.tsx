import { significant } from "../format";
import type { Check } from "../types";

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [900, 340, 64, 20, 12, 44];

/** Exploitability against iterations, both on logarithmic axes. */
export function Convergence({ checks, target }: { checks: Check[]; target: number }) {
  const points = checks.filter(([iterations, , gap]) => iterations > 0 && gap > 0);
  const levels = [...points.map(([, , gap]) => gap), target || 1].map(Math.log10);
  const low = Math.ceil(Math.min(...levels)) - 1;
  const high = Math.max(Math.ceil(Math.max(...levels)), low + 2);
  const end = Math.max(Math.ceil(Math.log10(points.at(-1)?.[0] ?? 1)), 2);
  const x = (iterations: number) => LEFT + ((WIDTH - LEFT - RIGHT) * Math.log10(iterations)) / end;
  const y = (gap: number) =>
    TOP + ((HEIGHT - TOP - BOTTOM) * (high - Math.log10(gap))) / (high - low);
  const powers = (from: number, to: number) =>
    Array.from({ length: to - from + 1 }, (_, at) => 10 ** (from + at));
  const last = points.at(-1);
  return (
    <svg class="convergence" viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label="Convergence">
      {powers(low, high).map((gap) => (
        <g key={gap}>
          <line x1={LEFT} x2={WIDTH - RIGHT} y1={y(gap)} y2={y(gap)} />
          <text x={LEFT - 8} y={y(gap) + 4} text-anchor="end">
            {significant(gap)}%
          </text>
        </g>
      ))}
      {powers(0, end).map((count) => (
        <text key={count} x={x(count)} y={HEIGHT - BOTTOM + 18} text-anchor="middle">
          {significant(count)}
        </text>
      ))}
      <text x={(WIDTH + LEFT) / 2} y={HEIGHT - 4} text-anchor="middle">
        iterations
      </text>
      {target > 0 && (
        <g class="target">
          <line x1={LEFT} x2={WIDTH - RIGHT} y1={y(target)} y2={y(target)} />
          <text x={LEFT + 6} y={y(target) - 6}>
            target {significant(target)}%
          </text>
        </g>
      )}
      <polyline points={points.map(([count, , gap]) => `${x(count)},${y(gap)}`).join(" ")} />
      {last && <circle cx={x(last[0])} cy={y(last[2])} r="4.5" />}
    </svg>
  );
}
