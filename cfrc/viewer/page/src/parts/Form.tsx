import type { ComponentChildren } from "preact";

/** A row of fields that Enter submits. */
export function Form(props: { onSubmit: () => void; children: ComponentChildren }) {
  return (
    <form
      class="row form"
      onSubmit={(event) => {
        event.preventDefault();
        props.onSubmit();
      }}
    >
      {props.children}
    </form>
  );
}
