// A spot, laid out as its file is. Keys that no field edits are kept as they came.

export type Value = string | number | boolean | Value[] | Spot;
export interface Spot {
  [key: string]: Value | undefined;
}

export interface Editing {
  spot: Spot;
  /** Sets dotted keys. Undefined takes one out. */
  edit: (changes: Record<string, Value | undefined>) => void;
}

export const isTable = (value: Value | undefined): value is Spot =>
  typeof value === "object" && !Array.isArray(value);

export const read = (spot: Spot, path: string) =>
  path.split(".").reduce<Value | undefined>((at, key) => (isTable(at) ? at[key] : undefined), spot);

/** A table that is left empty goes too. */
export function written(spot: Spot, path: string, value: Value | undefined): Spot {
  const [key = "", ...rest] = path.split(".");
  const old = spot[key];
  const inner = rest.length ? written(isTable(old) ? old : {}, rest.join("."), value) : value;
  const result = { ...spot, [key]: inner };
  if (inner === undefined || (isTable(inner) && !Object.keys(inner).length)) delete result[key];
  return result;
}

export const asText = (value: Value | undefined) => [value ?? []].flat().join(", ");

/** In 1,500 the comma may group digits, so that is one item, which the server refuses by name. */
export const items = (text: string) =>
  text
    .split(/;|(?<!\d),|,(?!\d{3}(?![\d%a-z]))/i)
    .map((item) => item.trim())
    .filter(Boolean);

/** What is no number stays text, for the server to read or to refuse by name. */
export function asAmounts(text: string, isList: boolean): Value | undefined {
  const values = items(text).map((item) => (Number.isFinite(Number(item)) ? Number(item) : item));
  return values.length > 1 || (isList && values.length) ? values : values[0];
}
