// What stands in for an answer that is late, refused or doubtful.

import type { ComponentChildren } from "preact";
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
    <p class="state late" role="status">
      <span>
        <i class="spinner" /> {doing}
      </span>
    </p>
  );
}
