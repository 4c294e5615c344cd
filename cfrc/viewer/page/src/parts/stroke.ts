/** The handlers of a cell that is painted by a click, a drag across it, or the keyboard. */
export function stroking(touch: (isFirst: boolean) => void) {
  return {
    onPointerDown: (event: PointerEvent) => event.button === 0 && touch(true),
    onPointerEnter: (event: PointerEvent) => event.buttons === 1 && touch(false),
    onClick: (event: MouseEvent) => event.detail === 0 && touch(true),
  };
}
