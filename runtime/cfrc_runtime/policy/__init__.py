"""Read a solved pack: strategies, values and exports. Nothing here imports Numba eagerly."""
