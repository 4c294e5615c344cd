// How components wait for the server.

import { useLayoutEffect, useState } from "preact/hooks";
import { type Answer, get, type Refusal, remembered } from "./api";

export interface Loaded<T> {
  /** While busy, the answer before, so that the page does not flicker. */
  data?: T;
  warnings: string[];
  error?: Refusal;
  busy: boolean;
}

/** Loads again whenever the key changes, and not at all while it is null. */
export function useLoad<T>(
  key: string | null,
  load: (key: string) => Promise<Answer<T>>,
  delay = 0,
): Loaded<T> {
  const [last, setLast] = useState<{ key?: string; answer?: Answer<T>; error?: Refusal }>({});
  useLayoutEffect(() => {
    if (key === null) return;
    let isWanted = true;
    const start = () =>
      load(key).then(
        (answer) => isWanted && setLast({ key, answer }),
        (error) => isWanted && setLast({ key, error }),
      );
    const timer = delay ? setTimeout(start, delay) : void start();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key]);
  if (key === null) return { warnings: [], busy: false };
  const known = remembered<T>(key);
  const answer = known ?? last.answer;
  const busy = !known && last.key !== key;
  const error = known || busy ? undefined : last.error;
  return { data: answer?.result, warnings: answer?.warnings ?? [], error, busy };
}

export const useGet = <T>(path: string | null) => useLoad<T>(path, get);

/** For a button that asks something of the server. */
export function useTask() {
  const [state, setState] = useState<{ busy?: boolean; error?: Refusal }>({});
  const run = (task: () => Promise<unknown>) => {
    setState({ busy: true });
    task().then(
      () => setState({}),
      (error) => setState({ error }),
    );
  };
  return { ...state, run, clear: () => setState({}) };
}

/** The handler says whether it took the key. Keys that go to a field are left alone. */
export function useKeys(handle: (key: string) => boolean) {
  useLayoutEffect(() => {
    const listener = (event: KeyboardEvent) => {
      const isTyping = (event.target as Element).matches("input, textarea, select");
      if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      if (!event.defaultPrevented && handle(event.key)) event.preventDefault();
    };
    addEventListener("keydown", listener);
    return () => removeEventListener("keydown", listener);
  });
}

/** State that the browser keeps when the tab is closed. The name must not change. */
export function useStored<T>(name: string, initial: T) {
  const state = useState<T>(() => JSON.parse(localStorage.getItem(name) ?? "null") ?? initial);
  const text = JSON.stringify(state[0]);
  useLayoutEffect(() => {
    if (text === JSON.stringify(initial)) localStorage.removeItem(name);
    else localStorage.setItem(name, text);
  }, [text]);
  return state;
}
