"""Random games in OpenSpiel, which a phantom game's pack must describe move for move."""

import random
from dataclasses import replace
from typing import cast

import numpy as np

from cfrc.frontends.openspiel.load import load_turn_based
from cfrc_formats.contents import TreeContents
from cfrc_formats.tree.factored import FactoredProgram
from cfrc_runtime.tree.keys import KeyIndex


def spiel_name(title: str) -> str:
    """Of `phantom_ttt` or `dark_hex`."""
    version = "gameversion=" + ("adh" if title.startswith("dark_hex") else "abrupt")
    return (
        title.replace("rows", "num_rows")
        .replace("cols", "num_cols")
        .replace("abrupt=true", version)
    )


def count_differences(contents: TreeContents, playouts: int) -> int:
    """In keys, legal actions, tensors and payoffs."""
    game, index = load_turn_based(spiel_name(contents.summary.title)), KeyIndex(contents)
    draw, slots, differences = random.Random(0), contents.slots, 0
    for _ in range(playouts):
        state, last = game.new_initial_state(), [slots.count, slots.count + 1]
        while not state.is_terminal():
            player, legal = state.current_player(), state.legal_actions()
            infoset = index.infoset(player, state.information_state_string())
            tensor = contents.features.tensor[np.array([infoset])][0]
            differences += slots.parent[infoset] != last[player]
            differences += tensor.tolist() != state.information_state_tensor()
            differences += index.actions(infoset) != list(map(state.action_to_string, legal))
            differences += contents.features.slot_id[index.slots(infoset)].tolist() != legal
            last[player] = slots.first[infoset] + (choice := draw.randrange(len(legal)))
            state.apply_action(legal[choice])
        differences += _entry(contents, last) != (1, state.returns()[0])
    return int(differences)


def _entry(contents: TreeContents, sequences: list[int]) -> tuple[float, float]:
    """The chance and payoff that A has for this pair."""
    program, chance, payoff = cast(FactoredProgram, contents.sequence), 0.0, 0.0
    chosen = np.zeros(contents.slots.sequences)
    chosen[sequences] = 1
    for family, entries in program.with_entries():
        has = (
            (side.listed == own).any(axis=0)
            for side, own in zip(family.sides, sequences, strict=True)
        )
        if (copies := np.logical_and(*has)).any():
            sides = tuple(replace(side, listed=side.listed[:, copies]) for side in family.sides)
            reached = replace(family, sides=sides).products(chosen)
            chance += float(reached @ program.coefficients.chance[entries])
            payoff += float(reached @ program.coefficients.payoff[entries])
    return chance, payoff
