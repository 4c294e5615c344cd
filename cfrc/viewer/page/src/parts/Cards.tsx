import { useHome } from "../home";

const SYMBOLS: Record<string, string> = { s: "♠", h: "♥", d: "♦", c: "♣" };

export const cardsIn = (text: string): string[] => text.match(/[2-9TJQKA][shdc]/g) ?? [];

const face = (card: string) => `${card[0]}${SYMBOLS[card.charAt(1)]}`;

/** A board or a hand. Suits differ by symbol, so their four colours are only a help. */
export function Cards({ of, large = false }: { of: string; large?: boolean }) {
  return (
    <span class={large ? "cards large" : "cards"} role="img" aria-label={of}>
      {cardsIn(of).map((card) => (
        <span key={card} class={`card ${card[1]}`}>
          {face(card)}
        </span>
      ))}
    </span>
  );
}

interface PickerProps {
  picked: string[];
  allowed?: string[];
  onPick: (card: string) => void;
  onPoint?: (card: string) => void;
}

export function CardPicker({ picked, allowed, onPick, onPoint }: PickerProps) {
  const deck = useHome().deck.toReversed();
  return (
    <fieldset class="picker" aria-label="Cards">
      {Object.keys(SYMBOLS).flatMap((suit) =>
        deck
          .filter((card) => card.endsWith(suit))
          .map((card) => (
            <button
              type="button"
              key={card}
              class={`card ${suit}`}
              aria-label={card}
              aria-pressed={picked.includes(card)}
              disabled={allowed && !allowed.includes(card)}
              onClick={() => onPick(card)}
              onPointerEnter={() => onPoint?.(card)}
            >
              {face(card)}
            </button>
          )),
      )}
    </fieldset>
  );
}

export const toggled = (list: string[], item: string) =>
  list.includes(item) ? list.filter((each) => each !== item) : [...list, item];
