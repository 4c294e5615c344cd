"""Each kind of game as a solver sees it: what can change, and what an engine must be given."""
