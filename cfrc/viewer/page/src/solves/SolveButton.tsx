import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { post } from "../api";
import { useTask } from "../hooks";
import { Field } from "../parts/Field";
import { Form } from "../parts/Form";
import { Problem } from "../parts/Status";
import { go, link } from "../route";
import type { SolveStatus } from "../types";
import { useSolves } from "./solves";

interface Props {
  label: string;
  path: "spot" | "pack" | "bet" | "go-on";
  body: object;
  target?: string;
  disabled?: boolean;
  children?: ComponentChildren;
}

/** Asks for a target, starts the solve, and goes to watch it. */
export function SolveButton({ label, path, body, disabled, children, ...props }: Props) {
  const [target, setTarget] = useState(props.target ?? "0.3");
  const [task, { refresh }] = [useTask(), useSolves()];
  const start = async () => {
    const percent = `${target.replace("%", "")}%`;
    const { game } = await post<SolveStatus>(`solves/${path}`, { ...body, target: percent });
    await refresh();
    go(link({ page: "solve", game }));
  };
  return (
    <>
      <Form onSubmit={() => task.run(start)}>
        {children}
        <Field label="Target exploitability, %" value={target} onChange={setTarget} />
        <button type="submit" class="primary" disabled={disabled || task.busy}>
          {label}
        </button>
      </Form>
      <Problem error={task.error} />
    </>
  );
}
