/** Names and values: one to a row, or with `class="stats"` side by side. */
export function Facts(props: { facts: Record<string, preact.ComponentChildren>; class?: string }) {
  return (
    <dl class={props.class ?? "facts"}>
      {Object.entries(props.facts).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd data-testid={name}>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
