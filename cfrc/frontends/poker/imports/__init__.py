"""Other solvers' spots, each turned into the keys of a spot file."""
