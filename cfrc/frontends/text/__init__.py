"""Games as text: Gambit `.efg` and LiteEFG `.game`, read and written."""
