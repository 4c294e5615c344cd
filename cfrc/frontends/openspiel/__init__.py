"""OpenSpiel games. `pyspiel` is an extra, and is imported only when a game is loaded."""
