// What stands in for an answer that is late, refused or doubtful.

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { link } from "../route";

type Failure = { message: string } | null | undefined;

export function Problem({ error }: { error: Failure }) {
  return error ? (
    <p class="note problem" role="alert">
      {error.message}
    </p>
  ) : null;
}

export function Warnings({ texts }: { texts: string[] }) {
  return (
    <>
      {texts.map((text) => (
        <p key={text} class="note warning">
          {text}
        </p>
      ))}
    </>
  );
}

/** A wait too short to notice shows nothing, and so costs no drawing. */
export function Late({ ms = 200, children }: { ms?: number; children: ComponentChildren }) {
  const [isDue, setIsDue] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setIsDue(true), ms);
    return () => clearTimeout(timer);
  }, [ms]);
  return isDue ? children : null;
}

export const Busy = ({ doing }: { doing: string }) => (
  <Late>
    <span class="muted" role="status">
      <i class="spinner" /> {doing}
    </span>
  </Late>
);

interface Props {
  on: { error?: Failure };
  doing?: string;
  /** What to do after a failure. */
  children?: ComponentChildren;
}

export function Waiting({ on, doing = "Loading…", children }: Props) {
  return on.error ? (
    <div class="state">
      <Problem error={on.error} />
      {children ?? <a href={link({ page: "files" })}>See the folder's files</a>}
    </div>
  ) : (
    <p class="state">
      <Busy doing={doing} />
    </p>
  );
}
