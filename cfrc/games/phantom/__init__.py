"""Games of placing stones on a board where the opponent's stay hidden until they are in the way."""
