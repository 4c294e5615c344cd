"""Solving, saving and looking up, written once above every kind of game."""
