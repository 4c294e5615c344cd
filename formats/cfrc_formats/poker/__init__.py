"""Hold'em as data: cards, ranges, and the range-against-range program."""
