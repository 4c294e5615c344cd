// The address, after its #, holds all that decides what is on the screen.

import { useLayoutEffect, useState } from "preact/hooks";
import { type Query, queryText } from "./api";

const listeners = new Set<() => void>();

export const route = () => new URLSearchParams(location.hash.slice(1));

export const link = (query: Query) => `#${queryText(query)}`;

/** The present address with some changes. Null takes a part out. */
export function changed(changes: Query): string {
  const now = route();
  return link({
    ...Object.fromEntries([...now.keys()].map((k) => [k, now.getAll(k)])),
    ...changes,
  });
}

export function go(address: string, replace = false) {
  if (address !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", address);
  for (const listener of listeners) listener();
}

export const change = (changes: Query) => go(changed(changes));

/** A change that Back need not undo. */
export const adjust = (changes: Query) => go(changed(changes), true);

/** Renders the caller, and so all below it, when the address changes. */
export function useRoute(): URLSearchParams {
  const [, setHash] = useState(location.hash);
  useLayoutEffect(() => {
    const update = () => setHash(location.hash);
    listeners.add(update);
    addEventListener("hashchange", update);
    return () => {
      listeners.delete(update);
      removeEventListener("hashchange", update);
    };
  }, []);
  return route();
}

/** One of the choices, by default the first. */
export function chosen<T extends string>(name: string, choices: readonly [T, ...T[]]): T {
  return choices.find((choice) => choice === route().get(name)) ?? choices[0];
}

// Left to the browser, a link would be drawn a frame or two later.
addEventListener("click", (event) => {
  const address = (event.target as Element).closest("a")?.getAttribute("href");
  if (!address?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(address);
});
