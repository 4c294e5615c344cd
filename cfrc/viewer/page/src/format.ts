// How numbers are written.

type Known = number | null | undefined;
const UNKNOWN = "–";
const GROUPED = new Intl.NumberFormat("en", { maximumSignificantDigits: 15 });
const minus = (text: string) => text.replace(/^-(?=[0.]*$)/, "").replace("-", "−");

export const SEATS = ["OOP", "IP"];

export const fixed = (value: Known, digits = 2) =>
  value == null ? UNKNOWN : minus(value.toFixed(digits));

/** A fraction that is not quite 0 never reads as 0. */
export function percent(value: Known, digits = 1): string {
  if (value == null) return UNKNOWN;
  const least = 10 ** -digits;
  return value > 0 && 100 * value < least / 2 ? `<${least}%` : `${fixed(100 * value, digits)}%`;
}

export function significant(value: Known, digits = 3): string {
  if (value == null) return UNKNOWN;
  if (value && Math.abs(value) < 1e-4) return minus(value.toExponential(1));
  return minus(GROUPED.format(Number(value.toPrecision(digits))));
}

export const chance = (value: Known) => (value == null ? UNKNOWN : `${significant(100 * value)}%`);

export const amount = new Intl.NumberFormat("en", { maximumFractionDigits: 2 }).format;

export const signed = (text: string) => (/^[\d.,]*[1-9]/.test(text) ? `+${text}` : text);

export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

export function bytes(count: number): string {
  const power = Math.min(Math.floor(Math.log2(count || 1) / 10), 4);
  return `${significant(count / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

export const words = (line: string) => line.split(" ").filter(Boolean);

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
