interface Props<T> {
  label: string;
  value: T;
  options: readonly (readonly [T, string])[];
  onPick: (value: T) => void;
}

/** A row of buttons, of which one is down. */
export function Choice<T>({ label, value, options, onPick }: Props<T>) {
  return (
    <fieldset class="choice" aria-label={label}>
      {options.map(([each, text]) => (
        <button
          type="button"
          key={String(each)}
          aria-pressed={each === value}
          onClick={() => onPick(each)}
        >
          {text}
        </button>
      ))}
    </fieldset>
  );
}
