"""A pack's sections as typed records, each decoded and verified once, when first needed."""

from dataclasses import replace
from functools import cached_property
from typing import NoReturn, cast

import numpy as np

from cfrc_formats.base import CHANCE, GameSpec, Int32, PackError, Strings
from cfrc_formats.container.section import LazyArray, Section
from cfrc_formats.container.writer import canonical
from cfrc_formats.dice.game import DiceGame
from cfrc_formats.dice.keys import DiceKeys
from cfrc_formats.dice.sections import DiceSituation, read_game
from cfrc_formats.poker.dealing import Dealing
from cfrc_formats.poker.program import Situation, SpotProgram
from cfrc_formats.poker.sections import read_program, read_situation
from cfrc_formats.poker.solution import read_kept, read_strategy
from cfrc_formats.poker.stakes import Stakes
from cfrc_formats.poker.stakes_section import read_dealing, read_deck, read_stakes
from cfrc_formats.solution import read_state
from cfrc_formats.summary import DiceSummary, HoldemSummary, TreeSummary
from cfrc_formats.tree.dataflow import DataflowProgram
from cfrc_formats.tree.factored import FactoredProgram, Program
from cfrc_formats.tree.features import Features
from cfrc_formats.tree.labels import Labels
from cfrc_formats.tree.leaves import Leaves, TreeSituation
from cfrc_formats.tree.nodes import Tree
from cfrc_formats.tree.sequence import (
    Coefficients,
    MatrixProgram,
    SequenceProgram,
    section_of,
)
from cfrc_formats.tree.slots import Slots

_REMEDIES = {
    "labels": "keys need it: compile without --no-labels",
    "tree": "export, paths, and new payoffs or ranges need it: compile without --no-tree",
    "dataflow": "the dataflow engine needs it: compile without --no-dataflow",
    "features": "tensors and masks need it: compile an OpenSpiel game with --tensors",
    "strategy": "it is not solved: run `cfrc solve PACK -o SOLVED.cfrpack`",
    "state": "resuming needs it: solve with -o, and without --no-state or --keep",
}


class Sections(dict[str, Section]):
    def __missing__(self, name: str) -> NoReturn:
        remedy = _REMEDIES.get(name, "it is incomplete")
        raise PackError(f"the pack has no section {name!r}; {remedy}")


class TreeContents:
    """A matrix game's tree and leaves are not stored, but made if they are asked for."""

    identity_prefix = b""

    def __init__(self, summary: TreeSummary, sections: Sections) -> None:
        self.summary, self.sections = summary, sections
        self.identity = "slots", section_of(summary)  # what the digest covers

    @cached_property
    def slots(self) -> Slots:
        return Slots.from_section(self.sections["slots"], self.summary)

    @cached_property
    def sequence(self) -> Program:
        if self.summary.factors:
            return FactoredProgram.from_section(self.sections["factored"], self.summary, self.slots)
        form = MatrixProgram if self.summary.dense else SequenceProgram
        return form.from_section(self.sections[section_of(self.summary)], self.summary)

    @cached_property
    def dataflow(self) -> DataflowProgram:
        section = self._of_histories("dataflow")
        program = DataflowProgram.from_section(section, self.summary)
        self.sequence.coefficients.require_bound(section, program.template)
        return program

    @cached_property
    def tree(self) -> Tree:
        if self.summary.dense:
            return Tree.of_matrix(tuple(self.slots.actions.tolist()))
        section = self._of_histories("tree")
        tree = Tree.from_section(section, self.summary, self.slots)
        chance_root = bool(tree.actor[0] == CHANCE)
        branches = np.count_nonzero(tree.depth == 1) if chance_root else 1
        section.require(
            self.leaves.chance_root == chance_root and len(self.leaves.root) == branches,
            "the root's branches differ from the tree's",
        )
        return tree

    @cached_property
    def leaves(self) -> Leaves:
        if self.summary.dense:
            cells, branch = self.sequence.coefficients, np.broadcast_to(0, self.summary.leaves)
            return Leaves(cells.payoff, cells.chance, branch, np.ones(1), chance_root=False)
        return Leaves.from_section(self._of_histories("tree"), self.summary)

    @cached_property
    def leaf_entry(self) -> Int32:
        """[leaves] -> the entry of the payoff matrix that each is merged into."""
        counts = self.summary
        return self._of_histories("tree").indices("leaf_entry", counts.entries, counts.leaves)

    @cached_property
    def labels(self) -> Labels:
        return Labels.from_section(self.sections["labels"], self.summary, self.slots)

    @cached_property
    def features(self) -> Features:
        return Features.from_section(self.sections["features"], self.slots)

    @cached_property
    def node_action(self) -> Int32:
        """[nodes] -> action key of the edge from the parent; -1 at the root."""
        if self.summary.dense:
            slot = self.slots.first[self.tree.depth - 1] + self.tree.position
            return np.append(np.int32(-1), self.labels.slot_action[slot[1:]])
        section, keys = self.sections["labels"], len(self.labels.action_keys)
        action = section.indices("node_action", keys, len(self.tree.depth), first=-1)
        section.require((action[1:] >= 0).all(), "an edge has no action")
        return action

    @cached_property
    def situation(self) -> TreeSituation:
        if "situation" not in self.sections:
            return TreeSituation()
        section = self.sections["situation"]
        branches = len(self.leaves.root) if {"root", "payoffs"} & set(section.arrays) else None
        return TreeSituation.from_section(section, self.summary, self.slots, branches)

    @cached_property
    def strategy(self) -> dict[str, LazyArray]:
        return read_state(self.sections["strategy"], self.summary, "average")

    def leaves_in(self, situation: TreeSituation) -> Leaves:
        return replace(
            self.leaves,
            payoff=self.leaves.payoff if situation.payoffs is None else situation.payoffs,
            root=self.leaves.root if situation.root is None else situation.root,
        )

    def coefficients_in(self, situation: TreeSituation) -> Coefficients:
        if situation.changes_leaves:
            return self.merged(self.leaves_in(situation))
        return self.sequence.coefficients

    def game_spec(self) -> GameSpec:
        """The game with its saved payoffs and ranges, and with keys for labels."""
        tree, leaves, infosets = self.tree, self.leaves_in(self.situation), self.slots.infosets
        probability = tree.probability.copy()
        if leaves.chance_root:
            probability[tree.depth == 1] = leaves.root
        labels = self.labels if "labels" in self.sections else None
        total, players = self.summary.constant_sum, range(self.summary.players)
        payoffs = leaves.payoff if total is None else [leaves.payoff, total - leaves.payoff]
        return GameSpec(
            parent=tree.parent,
            actor=tree.actor,
            infoset=tree.infoset,
            action=self.node_action if labels else np.minimum(tree.depth, 1) - 1,
            probability=probability,
            payoffs=np.transpose(payoffs),
            infoset_labels=cast(Strings, labels.infoset_keys)
            if labels
            else Strings.of([""] * infosets),
            infoset_numbers=np.concatenate([np.arange(n) + 1 for n in self.summary.infosets]),
            action_labels=labels.action_keys if labels else Strings.of([""]),
            title=self.summary.title,
            players=labels.players if labels else tuple(f"Player {p}" for p in players),
        )

    def verify(self) -> None:
        """Read every record, and check that the sections describe one and the same game."""
        _ = self.slots, self.sequence, self.situation
        if "dataflow" in self.sections:
            _ = self.dataflow
        if "tree" in self.sections and isinstance(self.sequence, SequenceProgram):
            self._verify_leaves(self.sequence)
        if isinstance(self.sequence, FactoredProgram):
            self.sequence.verify(self.sections["factored"], self.summary, self.slots)
        if "features" in self.sections:
            _ = self.features
        if "labels" in self.sections:
            self.labels.verify_unique(self.sections["labels"], self.slots)
            if "tree" in self.sections:
                _ = self.node_action

    def merged(self, leaves: Leaves) -> Coefficients:
        if isinstance(program := self.sequence, MatrixProgram):
            return MatrixProgram.of(program.shape, leaves.payoff).coefficients
        sequences = cast(SequenceProgram, program).sequences  # a factored game has no leaves
        return leaves.merge(self.leaf_entry, sequences, self.slots.sequences)

    def _of_histories(self, name: str) -> Section:
        if self.summary.factors:
            raise PackError(
                "a factored game lists no histories, which the dataflow engine, export as a game, "
                "paths, and new payoffs or ranges need"
            )
        return self.sections[name]

    def _verify_leaves(self, program: SequenceProgram) -> None:
        _, merged = self.tree, self.merged(self.leaves)
        errors = np.atleast_2d(np.abs(merged.payoff - program.coefficients.payoff))
        sizes = [merged.magnitude[own] for own in program.sequences[: len(errors)]]
        self.sections["tree"].require(
            (errors <= 1e-9 * np.array(sizes)).all(),
            "the leaves do not add up to the payoff matrix",
        )


class HoldemContents:
    identity = ("holdem",)

    def __init__(
        self, summary: HoldemSummary, sections: Sections, first: int | None = None
    ) -> None:
        """With `first`, the program has only so many streets, and the rest are never read."""
        self.summary, self.sections, self._first = summary, sections, first
        unusual = [dict(sections["stakes"].meta)] if "stakes" in sections else []
        self.identity_prefix = canonical([summary.pot, summary.stack, *unusual])  # in no array

    @cached_property
    def stakes(self) -> Stakes:
        """From the manifest alone."""
        return read_stakes(self.sections.get("stakes"), self.summary)

    @cached_property
    def program(self) -> SpotProgram:
        rules = self.stakes, self.stripped, self.dealing
        return read_program(self.sections["holdem"], self.summary, *rules, self._first)

    @cached_property
    def dealing(self) -> Dealing:
        return read_dealing(self.sections.get("stakes"))

    @cached_property
    def stripped(self) -> int:
        return read_deck(self.sections.get("stakes"))

    @cached_property
    def situation(self) -> Situation:
        return read_situation(self.sections["situation"], self.program)

    @cached_property
    def kept(self) -> int | None:
        """How many streets' strategies are stored, unless it is all of them."""
        return read_kept(self.sections["kept"], self.summary) if "kept" in self.sections else None

    @cached_property
    def strategy(self) -> dict[str, LazyArray]:
        streets = self.kept or len(self.summary.boards)
        return read_strategy(self.sections["strategy"], self.summary, streets)

    def verify(self) -> None:
        _ = self.situation


class DiceContents:
    identity, identity_prefix = ("dice",), b""

    def __init__(self, summary: DiceSummary, sections: Sections) -> None:
        self.summary, self.sections = summary, sections

    @cached_property
    def game(self) -> DiceGame:
        return read_game(self.sections["dice"], self.summary)

    @cached_property
    def keys(self) -> DiceKeys:
        return DiceKeys(self.game)

    @cached_property
    def situation(self) -> DiceSituation:
        return DiceSituation.from_section(self.sections["situation"], self.keys)

    @cached_property
    def strategy(self) -> dict[str, LazyArray]:
        return read_state(self.sections["strategy"], self.summary, "average")

    def verify(self) -> None:
        _ = self.situation
