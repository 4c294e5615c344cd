"""Hold'em spots: ranges, locks, look-ups and reports."""
