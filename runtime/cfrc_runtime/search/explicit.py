"""Solve again a subgame of an explicit game: some nodes that no infoset leads out of.

The opponent's *hands* are its sequences at the subgame's roots, as its play above the subgame can
tell no more than those apart. The gadget is then one more level of its forest.
"""

from dataclasses import replace

import numpy as np

from cfrc_formats.base import ArgumentError, Bool, Float64, offsets, run_starts, spans
from cfrc_formats.base.runs import owners, stable_order, sums
from cfrc_formats.pack import Pack
from cfrc_formats.summary import TreeSummary
from cfrc_formats.tree.leaves import Leaves, TreeSituation
from cfrc_formats.tree.sequence import SequenceProgram
from cfrc_formats.tree.slots import Slots
from cfrc_runtime.rules.builtin import BEST_RESPONSE
from cfrc_runtime.search.effort import Bounds, Effort, Run
from cfrc_runtime.search.resolution import Resolution
from cfrc_runtime.solve.solver import Solver
from cfrc_runtime.tree.keys import KeyIndex
from cfrc_runtime.tree.policy import TreePolicy
from cfrc_runtime.tree.problem import TreeProblem
from cfrc_runtime.tree.sweeps import Sweeps


class TreeResolution(Resolution):
    whole = True

    def __init__(
        self, blueprint: TreePolicy, key: str, heroes: tuple[int, ...] | None, effort: Effort
    ) -> None:
        self._problem = problem = TreeProblem(blueprint.pack, blueprint.contents)
        if problem.is_general:
            raise ArgumentError("re-solving needs two players whose payoffs have a constant sum")
        index = KeyIndex(blueprint.contents)
        holders = [p for p in (*(heroes or ()), 0, 1) if key in index.infosets[p]] or [0]
        if not heroes and len(holders) > 1:
            raise ArgumentError(f"both players have an infoset {key!r}: name the player")
        subgame = _Subgame(blueprint, index.infoset(holders[0], key))
        self._probability, runs = blueprint.probability.copy(), {}
        for hero in heroes or holders:
            gadget = _Gadget(subgame, hero, effort)
            runs[hero] = gadget.solve(self._probability, problem.unit)
        super().__init__(key, runs, effort, problem.unit)

    def __getitem__(self, infoset: tuple[int, str]) -> dict[str, float]:
        return self.policy()[infoset]

    def _pack(self) -> Pack:
        solved = self._problem.solved_as(self._probability)
        # What is not new keeps its stored weights, and so its probabilities to the last bit.
        old = TreePolicy(self._problem.pack, contents := self._problem.contents)
        is_new = contents.slots.totals(self._probability != old.probability)[contents.slots.infoset]
        weights = np.where(is_new, self._probability, contents.strategy["average"].whole())
        solved.sections["strategy"] = replace(
            solved.sections["strategy"], arrays={"average": weights}
        )
        return solved


class _Subgame:
    """The smallest that holds an infoset, and in which each infoset is all roots or has none."""

    def __init__(self, blueprint: TreePolicy, infoset: int) -> None:
        self.contents = contents = blueprint.contents
        tree, slots, self.probability = contents.tree, contents.slots, blueprint.probability
        by_depth = stable_order(tree.depth)
        self._levels = np.split(by_depth, run_starts(tree.depth[by_depth])[1:-1])[1:]
        inside = self._closed(tree.infoset == infoset)
        self.infosets = np.unique(tree.infoset[inside & (tree.infoset >= 0)])

        leaves = contents.leaves_in(contents.situation)
        chance = tree.probability.copy()
        if leaves.chance_root:
            chance[tree.depth == 1] = leaves.root
        sequence = np.tile(slots.count + np.arange(2)[:, None], len(chance))  # [players, nodes]
        root = np.arange(len(chance))  # [nodes] -> the subgame's root above it
        for nodes in self._levels:
            above = tree.parent[nodes]
            chance[nodes] *= chance[above]
            moved = tree.actor[above] == np.arange(2)[:, None]
            slot = slots.first[tree.infoset[above]] + tree.position[nodes]
            sequence[:, nodes] = np.where(moved, slot, sequence[:, above])
            root[nodes] = np.where(inside[above], root[above], nodes)
        roots, kept = np.unique(root[inside]), inside[tree.leaf_nodes]
        ends = tree.leaf_nodes[kept]
        self.root_chance, self.root_sequence = chance[roots], sequence[:, roots]
        self.leaf_root, self.leaf_sequence = roots.searchsorted(root[ends]), sequence[:, ends]
        # [leaves] chance times player 0's payoff, from an even split
        self.paid = chance[ends] * (leaves.payoff[kept] - (contents.summary.constant_sum or 0) / 2)
        self.plan = Sweeps(slots, contents.sequence).plan(self.probability)

    def _closed(self, inside: Bool) -> Bool:
        tree = self.contents.tree

        def whole_infosets(nodes: Bool) -> Bool:
            return np.isin(tree.infoset, tree.infoset[nodes & (tree.infoset >= 0)])

        while True:
            count = inside.sum()
            for nodes in self._levels:
                inside[nodes] |= inside[tree.parent[nodes]]
            inside |= whole_infosets(inside)
            above = tree.parent[whole_infosets(inside[tree.parent] & (tree.parent >= 0))]
            inside[above[above >= 0]] = True
            if inside.sum() == count:
                return inside


class _Gadget:
    """The subgame as a game of its own, in which the hero's reach counts as chance."""

    def __init__(self, subgame: _Subgame, hero: int, effort: Effort) -> None:
        self._subgame, self._hero, self._effort = subgame, hero, effort
        self._hands, self._hand = np.unique(subgame.root_sequence[1 - hero], return_inverse=True)
        self._reach = subgame.plan[subgame.root_sequence[hero]]  # [roots]
        self._faced = sums(self._hand, subgame.root_chance * self._reach, len(self._hands))
        self._lay_out()
        locks = subgame.contents.situation.locks
        self._locks = self._gathered(
            np.zeros(subgame.probability.shape) if locks is None else locks
        )
        self._promised = np.zeros(len(self._hands))
        self._bare = self._program(np.ones(len(self._hands)))
        self._promised = self._best(self._bare, self._gathered(subgame.probability))[self._enters]

    def solve(self, probability: Float64, unit: float) -> Run:
        """Writes the hero's new play into the whole game's [slots]."""
        effort, faced, slots = self._effort, self._faced, self._slots
        worth, locks = np.ones(len(faced)), self._locks.copy()
        if effort.max_margin:
            worth = np.divide(faced.sum(), faced, out=np.zeros(len(faced)), where=faced > 0)
        elif effort.unsafe:
            worth, locks[self._enters] = self._subgame.plan[self._hands], 1
        total = float(faced @ worth if effort.unsafe else faced.sum())
        if not total:  # play never gets here, so the blueprint is as good as any
            return Run(Bounds.of(0 * faced, faced, 1, 0), 0, "target")
        program = self._program(worth)
        solver = Solver(_pack_of(slots, program, locks), **effort.options)

        def played() -> Float64:
            return np.concatenate([solver.strategy(player) for player in (0, 1)])

        def measure() -> Bounds:
            strategy = played()
            gap = max(float(self._best(program, strategy, locks)[slots.count :].sum()), 0) / total
            gains = self._best(self._bare, strategy)[self._enters] - self._promised
            bounds = Bounds.of(gains, faced, 1, gap)
            rest = gap / 2 if effort.unsafe else min(gap, bounds.error or 0)
            return bounds if effort.max_margin else replace(bounds, rest=rest)

        run = effort.iterate(lambda _, count: solver.step(count), measure, unit)
        own = slots.slots_of(self._hero)
        probability[self._source[own]] = played()[own]
        return run

    def _lay_out(self) -> None:
        """The subgame's infosets keep their order within a level, after the gadget's own."""
        whole, inside = self._subgame.contents.slots, self._subgame.infosets
        hands, other = len(self._hands), 1 - self._hero
        level = np.full(whole.infosets + 1, -1)
        above = np.append(whole.infoset, [-1, -1])[whole.parent]  # [infosets] -> infoset
        for own in np.split(inside, run_starts(owners(whole.level_start)[inside])[1:-1]):
            level[own] = level[above[own]] + 1
        if self._effort.max_margin:
            self._picked = np.flatnonzero(self._faced > 0) if self._faced.any() else np.arange(1)
            added = np.array([len(self._picked), *[2] * (hands - len(self._picked))])
        else:
            added = np.full(hands, 2)
        player = np.append(np.full(len(added), other), whole.player[inside])
        levels = np.append(np.full(len(added), -1), level[inside])
        order = np.lexsort((levels, player))
        actions = np.append(added, whole.actions[inside])
        first = offsets(actions[order])
        start = first[np.argsort(order)]  # [infosets, as listed] -> slot

        # [hands] -> the slot by which each enters. One that max-margin leaves out may stop.
        self._enters = start[:hands].copy()
        if self._effort.max_margin:
            is_picked = np.isin(np.arange(hands), self._picked)
            self._enters = np.empty(hands, np.int64)
            self._enters[is_picked] = start[0] + np.arange(len(self._picked))
            self._enters[~is_picked] = start[1 : len(added)]
        old, new = (
            spans(at, whole.actions[inside]) for at in (whole.first[inside], start[len(added) :])
        )
        self._source = np.full(first[-1], -1)  # [slots] -> the whole game's
        self._source[new] = old
        self._renumbered = np.full(whole.sequences, first[-1] + self._hero)
        self._renumbered[self._hands], self._renumbered[old] = self._enters, new
        parent = np.append(
            np.full(len(added), first[-1] + other), self._renumbered[whole.parent[inside]]
        )
        self._slots = Slots(
            first=first.astype(np.int32),
            parent=parent[order].astype(np.int32),
            level_start=run_starts(player[order], levels[order]).astype(np.int32),
            player_start=tuple(offsets(np.bincount(player, minlength=2)).tolist()),
        )

    def _gathered(self, numbers: Float64) -> Float64:
        """From the whole game's [slots], with 0 at the gadget's own."""
        return np.asarray(np.append(numbers, 0)[self._source])

    def _program(self, worth: Float64) -> SequenceProgram:
        """A hand's payoffs, less its promise, count `worth` times."""
        subgame, hero, slots = self._subgame, self._hero, self._slots
        paid = subgame.paid * (self._reach * worth[self._hand])[subgame.leaf_root]
        # Each of the gadget's own slots gets an entry, whatever it pays.
        added, promises = np.flatnonzero(self._source < 0), np.zeros(slots.count)
        promises[self._enters] = self._promised * worth * (-1 if hero else 1)
        promised = np.stack([np.full(len(added), slots.count + hero), added])[:: -1 if hero else 1]
        pairs = np.hstack([self._renumbered[subgame.leaf_sequence], promised])
        keys, merging = np.unique(pairs[0] * slots.sequences + pairs[1], return_inverse=True)
        entry = merging.astype(np.int32)
        sequences = tuple(each.astype(np.int32) for each in divmod(keys, slots.sequences))
        payoff = np.append(paid, promises[added])
        leaves = Leaves(payoff, np.ones(len(payoff)), entry * 0, np.ones(1), chance_root=False)
        merged = leaves.merge(entry, sequences, slots.sequences)
        return SequenceProgram(sequences, replace(merged, chance=0 * merged.chance))

    def _best(
        self, program: SequenceProgram, strategy: Float64, locks: Float64 | None = None
    ) -> Float64:
        """[sequences] each player's values in a best response."""
        locked = self._slots.locked(self._locks if locks is None else locks)
        payoffs = program.coefficients.by_player(0)
        return np.asarray(
            Sweeps(self._slots, program).score(strategy, payoffs, locked, BEST_RESPONSE)[0]
        )


def _pack_of(slots: Slots, program: SequenceProgram, locks: Float64) -> Pack:
    entries, most = len(program.sequences[0]), float(program.coefficients.magnitude.max())
    summary = TreeSummary(
        title="Subgame",
        nodes=entries + slots.count + 1,
        leaves=entries,
        depth=len(slots.level_start),
        infosets=tuple(len(slots.infosets_of(player)) for player in (0, 1)),
        sequences=tuple(1 + len(locks[slots.slots_of(player)]) for player in (0, 1)),
        entries=entries,
        nonzeros=int(program.coefficients.pays().sum()),
        constant_sum=0,
        payoff_range=(-most, most),
    )
    situation = TreeSituation(locks=locks).to_section()
    return Pack(summary, [slots.to_section(), program.to_section(), situation])
