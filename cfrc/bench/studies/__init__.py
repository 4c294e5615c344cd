"""A study is a module with `measure(game, setup)`, which yields the rows of one game.

It may also have `summarise(rows)`, which yields rows about all of them, and `GAMES`, by name,
which it measures in place of the user's.
"""

STUDIES = (
    "suite",
    "commands",
    "boards",
    "speed",
    "stakes",
    "threads",
    "batch",
    "rules",
    "convergence",
    "hands",
    "compile",
    "ranks",
    "discounts",
    "flops",
    "race",
    "research",
    "walk",
    "factored",
    "depth",
    "search",
    "whole",
    "view",
)
