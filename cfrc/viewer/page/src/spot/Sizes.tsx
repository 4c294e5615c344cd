import { capital, type SEATS } from "../format";
import { cardsIn } from "../parts/Cards";
import { Field } from "../parts/Field";
import { asText, type Editing, items, read } from "./document";
import { AmountFields } from "./Stakes";

const STREETS = ["preflop", "flop", "turn", "river"];
const LISTS = [
  ["OOP", "bet"],
  ["OOP", "raise"],
  ["OOP", "donk"],
  ["IP", "bet"],
  ["IP", "raise"],
] as const;

/** Each player's own lists. One that the file gives for both is shown under each. */
export function Sizes({ spot, edit }: Editing) {
  const first = Math.max(cardsIn(asText(spot.board)).length - 2, 0);
  const last = STREETS.indexOf(asText(spot.last_street));
  const streets = STREETS.slice(first, last < 0 ? undefined : last + 1);
  const field = (street: string, seat: (typeof SEATS)[number], kind: string) => {
    const isUnused =
      street === "preflop" ? kind !== "raise" : kind === "donk" && street === streets[0];
    const [own, shared] = [`${street}.${seat.toLowerCase()}.${kind}`, `${street}.${kind}`];
    const set = (text: string) => {
      const sizes = items(text);
      const isDefault = kind === "donk" && !sizes.length;
      edit(
        isDefault
          ? { [own]: undefined, [shared]: undefined }
          : { [own]: text.trim() === "none" ? [] : sizes },
      );
    };
    const given = read(spot, own) ?? read(spot, shared);
    return isUnused ? (
      <span key={own} />
    ) : (
      <Field
        key={own}
        bare
        label={`${capital(street)} ${seat} ${kind}`}
        hint={kind === "donk" && !given ? "as OOP bet" : "none"}
        value={asText(given)}
        onChange={set}
      />
    );
  };
  return (
    <section class="panel sheet wide">
      <h2>
        Sizes <small>as in 33%, 75%, allin; a raise may be 3x; e is geometric</small>
      </h2>
      <div class="sizes">
        <span />
        {LISTS.map((list) => (
          <small key={list.join()}>{list.join(" ")}</small>
        ))}
        {streets.flatMap((street) => [
          <b key={street}>{capital(street)}</b>,
          ...LISTS.map(([seat, kind]) => field(street, seat, kind)),
        ])}
      </div>
      <AmountFields
        {...{ spot, edit }}
        keys={[
          ["tree.raise_cap", "Most raises a street", "no cap"],
          ["tree.add_allin", "Offer all-in up to, in pots", "0"],
          ["tree.force_allin", "Go all-in if this is left, in pots", "0"],
          ["tree.merge", "Merge bets this close", "0"],
        ]}
      />
    </section>
  );
}
