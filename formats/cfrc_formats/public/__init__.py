"""The public program: a public tree with a lane for each hand, and no cards in it."""
