import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { post } from "../api";
import { useTask } from "../hooks";
import { Field } from "./Field";
import { Form } from "./Form";
import { Problem } from "./Status";

interface Props {
  path: string;
  body: object;
  suggestion: string;
  suffix: string;
  onSaved?: () => void;
  children?: ComponentChildren;
}

/** Saves into the folder, and asks before it replaces a file. */
export function SaveForm({ path, body, suggestion, suffix, onSaved, children }: Props) {
  const [typed, setTyped] = useState<string | null>(null);
  const [saved, setSaved] = useState<{ name: string; of: string } | null>(null);
  const of = JSON.stringify(body);
  const task = useTask();
  const given = typed ?? suggestion.replace(/[^\w.-]+/g, "") + suffix;
  const name = given.endsWith(suffix) ? given : given + suffix;
  const save = (overwrite: boolean) =>
    task.run(async () => {
      setSaved(null);
      setSaved({ name: await post<string>(path, { ...body, name, overwrite }), of });
      onSaved?.();
    });
  const rename = (text: string) => {
    setTyped(text);
    task.clear();
  };
  return (
    <>
      <Form onSubmit={() => save(false)}>
        <Field label="File name" value={given} onChange={rename} />
        {children}
        <button type="submit" disabled={task.busy}>
          {task.busy ? "Saving…" : "Save"}
        </button>
      </Form>
      {task.error?.kind === "exists" ? (
        <p class="note warning row">
          {task.error.message}. Give another name, or
          <button type="button" onClick={() => save(true)}>
            Replace it
          </button>
        </p>
      ) : (
        <Problem error={task.error} />
      )}
      {saved?.of === of && <p class="note">Saved as {saved.name}.</p>}
    </>
  );
}
