"""Walk a game that is given by its moves, as native and OpenSpiel games are."""
