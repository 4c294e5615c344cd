// What the server says once: where to start, and how the deck and the grid are laid out.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Home } from "./types";

export const HomeContext = createContext<Home>(undefined as never);

export const useHome = () => useContext(HomeContext);
