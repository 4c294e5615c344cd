import { useState } from "preact/hooks";
import { Choice } from "../parts/Choice";
import { Field } from "../parts/Field";
import { asAmounts, asText, type Editing, read } from "./document";

type Key = [path: string, label: string, hint?: string, isList?: boolean];

const POT: Key = ["pot", "Pot"];
const STACK: Key = ["stack", "Stack, or OOP's and IP's"];
const GROUPS: Record<string, Key[]> = {
  Rake: [
    ["rake.rate", "Rake rate", "none; as in 5%"],
    ["rake.cap", "Rake cap", "no cap"],
  ],
  Prizes: [
    ["icm.payouts", "Payouts, from first place", "none; as in 50, 30, 20", true],
    ["icm.others", "Other players' stacks", "nobody", true],
  ],
  Preflop: [
    ["blinds", "Blinds: OOP's, IP's", "none; as in 2, 1", true],
    ["last_street", "Last street", "river"],
  ],
  Deck: [
    ["deck", "Deck", "full, or short"],
    ["chip", "Smallest chip", "1"],
  ],
};

export function AmountFields({ keys, spot, edit }: Editing & { keys: Key[] }) {
  return (
    <div class="row form">
      {keys.map(([path, label, hint, isList = false]) => (
        <Field
          key={path}
          {...{ label, hint }}
          value={asText(read(spot, path))}
          onChange={(text) => edit({ [path]: asAmounts(text, isList) })}
        />
      ))}
    </div>
  );
}

export function Stakes(editing: Editing) {
  const [group, setGroup] = useState("Rake");
  const isSet = (keys: Key[]) => keys.some(([path]) => read(editing.spot, path) !== undefined);
  return (
    <section class="panel sheet">
      <AmountFields {...editing} keys={[POT, STACK, ["big_blind", "Big blind", "none"]]} />
      <Choice
        label="More settings"
        value={group}
        options={Object.entries(GROUPS).map(([name, keys]) => [
          name,
          isSet(keys) ? `${name} •` : name,
        ])}
        onPick={setGroup}
      />
      <AmountFields {...editing} keys={GROUPS[group] ?? []} />
    </section>
  );
}
