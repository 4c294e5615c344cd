import { useState } from "preact/hooks";

interface Props {
  label: string;
  value: string;
  hint?: string;
  /** Whether something else on the page shows the label. */
  bare?: boolean;
  onChange: (text: string) => void;
}

/** While it is being typed in, it keeps the text as typed, whatever that is read as. */
export function Field({ label, value, hint, bare, onChange }: Props) {
  const [typed, setTyped] = useState<string | null>(null);
  return (
    <label class="field">
      {!bare && <span>{label}</span>}
      <input
        aria-label={label}
        value={typed ?? value}
        placeholder={hint}
        spellcheck={false}
        onBlur={() => setTyped(null)}
        onInput={({ currentTarget }) => {
          setTyped(currentTarget.value);
          onChange(currentTarget.value);
        }}
      />
    </label>
  );
}
