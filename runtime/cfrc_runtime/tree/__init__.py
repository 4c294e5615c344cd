"""Explicit games: their problem, their policy and their engines."""
