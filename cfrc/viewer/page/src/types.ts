// What the server sends. The names are those of the Python API.

export type Maybe = number | null;
export type Mix = Record<string, number>;
export type Facts = Record<string, string>;

export interface Home {
  start: Record<string, string>;
  folder: string;
  deck: string[];
  cells: string[];
  cell_of: Record<string, string>;
  textures: string[];
}

export interface Entry {
  name: string;
  path: string;
  kind: "pack" | "spot" | "folder";
  bytes: number;
}

export interface About {
  kind: string;
  title: string;
  version: string;
  players: string[];
  unit: string;
  big_blind: Maybe;
  has_keys: boolean;
  has_tree: boolean;
  solved: { iterations: number; value: number; values?: number[]; percent: number } | null;
  facts: Facts;
  sections: { name: string; stored_bytes: number; decoded_bytes: number }[];
}

/** A pack or a solve, as requests name it. The version only tells cached answers apart. */
export type Source = { game: string; version: string };

export interface Move {
  action: string;
  verb: string;
  amount: number;
  pots: Maybe;
}

export interface Step {
  line: string;
  kind: "decision" | "deal" | "fold" | "showdown";
  street: string;
  board: string;
  pot: number;
  stacks: number[];
  player: Maybe;
  moves: Move[];
  coming: number;
  cards: string[];
  resolved: boolean;
}

export interface Numbers {
  equity: Maybe;
  ev: Maybe;
  realisation: Maybe;
}

export interface Cell extends Numbers {
  hand: string;
  weight: number;
  share: number;
  strategy: Mix;
  untrained: boolean;
}

export interface Hand extends Cell {
  locked: boolean;
  action_evs: Record<string, Maybe>;
  made: string;
  draw: string;
}

export interface HandClass extends Numbers {
  name: string;
  combos: number;
  share: number;
  strategy: Mix;
}

export interface LineReport extends Numbers {
  line: string;
  pot: number;
  player: number;
  actions: string[];
  reach: number;
  frequencies: Record<string, Maybe>;
  grid: (Cell | null)[][];
  hands: Hand[];
  made: HandClass[];
  draws: HandClass[];
  resolved: boolean;
  untrained: boolean;
  unit: string;
  limit: boolean;
}

export interface BoardRow {
  board: string;
  weight: number;
  share: number;
  equity: Maybe[];
  ev: Maybe[];
  realisation: Maybe[];
  frequencies: Record<string, Maybe>;
  untrained: boolean;
  textures: Record<string, string>;
  file: string | null;
}

export interface BoardsReport {
  player: Maybe;
  actions: string[];
  unit: string;
  rows: BoardRow[];
  groups: BoardRow[];
  mean: BoardRow;
}

export interface TreeNode {
  actor: number;
  reach: number;
  key: string | null;
  actions: Mix;
  payoffs: number[];
}

export interface InfosetReport {
  reach: number;
  locked: boolean;
  strategy: Mix;
  values: Record<string, Maybe>;
}

export interface Edit {
  player: number;
  key: string;
  strategy?: Mix;
  hands?: string;
}

export type Check = [iterations: number, seconds: number, percent: number];

export interface SolveStatus {
  game: string;
  title: string;
  before: string | null;
  origin: Record<string, string> | null;
  place: Record<string, string>;
  streets: string[];
  target: string;
  stage: string | null;
  device: string | null;
  checks: Check[];
  stopped_by: string | null;
  error: { message: string } | null;
  notices: string[];
  results: number;
  can_go_on: boolean;
  saved_as: string | null;
}
