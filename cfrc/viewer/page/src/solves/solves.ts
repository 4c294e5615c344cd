// The server's solves, asked for often while one runs.

import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import { type Refusal, request } from "../api";
import type { SolveStatus } from "../types";

interface Solves {
  all: SolveStatus[];
  error?: Refusal;
  refresh: () => Promise<void>;
}

const POLL_MS = 200;

export const SolvesContext = createContext<Solves>(undefined as never);

export const useSolves = () => useContext(SolvesContext);

export function usePolledSolves(): Solves {
  const [state, setState] = useState<Omit<Solves, "refresh"> | null>(null);
  const refresh = () =>
    request<SolveStatus[]>("solves").then(
      ({ result }) => setState({ all: result }),
      (error) => setState({ all: [], error }),
    );
  useEffect(() => {
    if (state && !state.all.some((solve) => solve.stage)) return;
    const timer = setTimeout(refresh, state ? POLL_MS : 0);
    return () => clearTimeout(timer);
  }, [state]);
  return { all: [], ...state, refresh };
}
