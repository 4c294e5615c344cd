"""Read a game from Gambit's `.efg` text."""

from dataclasses import dataclass

import numpy as np

from cfrc.frontends.text.efg_syntax import SYNTAX, Nodes, parse
from cfrc.frontends.text.escapes import NOTICE
from cfrc.frontends.text.labels import decode_labels, spell_labels
from cfrc.frontends.text.numbers import read_chances, read_integers, read_players, read_reals
from cfrc.frontends.text.tokens import Tokens, read_tokens
from cfrc.frontends.text.tree import Tree, add_along_paths, link, require_few_players
from cfrc_formats.arrays import Array, Float64, Int64, run_starts
from cfrc_formats.atomic import PathLike
from cfrc_formats.game import CHANCE, LEAF, GameSpec
from cfrc_formats.limits import Limits
from cfrc_formats.progress import Progress, no_progress

_DEFAULT_LIMITS = Limits()


@dataclass(frozen=True, eq=False)
class _Infosets:
    actor: Int64  # [nodes]
    infoset: Int64  # [nodes] -> infoset; -1 off decisions
    described_by: Int64  # [nodes] -> the node whose action list applies
    first_node: Int64  # [infosets] -> node
    numbers: Int64  # [infosets]


def read_efg(
    path: PathLike, limits: Limits = _DEFAULT_LIMITS, progress: Progress = no_progress
) -> GameSpec:
    """The game as written. Chance sums, payoff sums and recall are left to validation."""
    tokens = read_tokens(path, SYNTAX, limits, progress)
    header, nodes = parse(tokens)
    players = len(header.players)
    infosets = _read_infosets(tokens, nodes, players)
    tree = _link_nodes(tokens, nodes, nodes.actions.counts[infosets.described_by], limits)
    probabilities = _read_probabilities(tokens, nodes)
    payoffs = _read_payoffs(tokens, nodes, tree, players)
    infoset_labels, action_labels, action = spell_labels(
        tokens.vocabulary,
        nodes.infoset_label[infosets.first_node],
        tokens.word[nodes.actions.items],
        limits,
        quoted=True,
    )
    first_action = nodes.actions.start[infosets.described_by]
    game = GameSpec(
        parent=tree.parent,
        actor=infosets.actor.astype(np.int16),
        infoset=infosets.infoset.astype(np.int32),
        action=tree.spread(first_action, action, at_root=-1),
        probability=tree.spread(first_action, probabilities, at_root=1),
        payoffs=payoffs,
        infoset_labels=infoset_labels,
        infoset_numbers=infosets.numbers,
        action_labels=action_labels,
        title=header.title,
        players=header.players,
        lines=tokens.line[nodes.first],
    )
    return decode_labels(game) if header.description == NOTICE else game


def _read_infosets(tokens: Tokens, nodes: Nodes, players: int) -> _Infosets:
    actor = np.where(nodes.is_chance, CHANCE, LEAF)
    at = nodes.infoset[nodes.is_decision] - 1
    actor[nodes.is_decision] = read_players(tokens, at, tokens.word[at], players) - 1
    inner = np.flatnonzero(actor != LEAF)
    at = nodes.infoset[inner]
    number = np.zeros(len(actor), np.int64)
    number[inner] = read_integers(tokens, at, tokens.word[at], "an infoset number")

    def name(node: int) -> str:
        owner = "chance" if actor[node] == CHANCE else f"player {actor[node] + 1}"
        return f"infoset {number[node]} of {owner}"

    def show_actions(node: int) -> str:
        return tokens.show_all(tokens.word[nodes.actions[node]], skip=1)

    described = nodes.actions.counts > 0
    opener, newest = _find_repeats(inner, described, actor, number)
    for node in inner[~described[opener[inner]]][:1]:
        raise tokens.error(nodes.first[node], f"{name(node)} is new here, but lists no actions")
    decisions = np.flatnonzero(nodes.is_decision)
    labels = nodes.actions.holding(tokens.word[nodes.actions.items])
    for node in decisions[labels.differ(newest[decisions], opener[decisions])][:1]:
        raise tokens.error(
            nodes.first[node],
            f"{name(node)} has the actions {show_actions(node)} here, but "
            f"{show_actions(opener[node])} on line {tokens.line[nodes.first[opener[node]]]}",
        )

    opens = nodes.is_decision & (opener == np.arange(len(actor)))
    infoset = np.where(nodes.is_decision, np.cumsum(opens)[opener] - 1, -1)
    return _Infosets(actor, infoset, newest, np.flatnonzero(opens), number[opens])


def _find_repeats(members: Int64, described: Array, *keys: Array) -> tuple[Int64, Int64]:
    """[nodes] -> the first member with the same keys, and the newest described one up to here.

    Other nodes point to themselves.
    """
    opener, newest = np.arange(len(described)), np.arange(len(described))
    if len(members):
        order = members[np.lexsort([key[members] for key in keys])]
        start = run_starts(*(key[order] for key in keys))
        opener[order] = np.repeat(order[start[:-1]], np.diff(start))
        newest[order] = order[np.maximum.accumulate(described[order] * np.arange(len(order)))]
    return opener, newest


def _link_nodes(tokens: Tokens, nodes: Nodes, arity: Int64, limits: Limits) -> Tree:
    tree, unfinished = link(arity, limits)
    if unfinished >= 0:
        raise tokens.error(
            len(tokens),
            f"the file ends early: the node on line {tokens.line[nodes.first[unfinished]]} has "
            f"{arity[unfinished]} actions, but a child for only "
            f"{np.count_nonzero(tree.parent == unfinished)}",
        )
    for extra in nodes.first[len(tree.parent) :][:1]:
        raise tokens.error(
            extra,
            f"text after the tree is complete, starting with {tokens.show(extra)}; "
            "each action above already has its child",
        )
    return tree


def _read_probabilities(tokens: Tokens, nodes: Nodes) -> Float64:
    """[listed actions] 1 for a player's."""
    of_chance = np.repeat(nodes.is_chance, nodes.actions.counts)
    at = nodes.actions.items[of_chance] + 1
    probabilities = np.ones(len(of_chance))
    probabilities[of_chance] = read_chances(tokens, at, tokens.word[at], "probability")
    return probabilities


def _read_payoffs(tokens: Tokens, nodes: Nodes, tree: Tree, players: int) -> Float64:
    """[leaves, players] the sum of the outcomes on each path."""
    paying, listed = _read_outcomes(tokens, nodes, players)
    is_leaf = ~(nodes.is_chance | nodes.is_decision)
    if np.array_equal(paying, is_leaf):
        return listed
    totals = np.zeros((len(is_leaf), players))
    totals[paying] = listed
    add_along_paths(tree.parent, totals)
    for at in nodes.first[~np.isfinite(totals).all(axis=1)][:1]:
        raise tokens.error(at, "the payoffs on the way here sum past the largest 64-bit float")
    return totals[is_leaf]


def _read_outcomes(tokens: Tokens, nodes: Nodes, players: int) -> tuple[Array, Float64]:
    """[nodes] whether it has an outcome, and [those that do, players] the outcome's payoffs."""
    number = read_integers(tokens, nodes.outcome, tokens.word[nodes.outcome], "an outcome number")
    at, described, counts = nodes.payoffs.items, nodes.has_payoffs, nodes.payoffs.counts
    values = nodes.payoffs.holding(read_reals(tokens, at, tokens.word[at], "payoff"))

    def show_payoffs(node: int) -> str:
        return tokens.show_all(tokens.word[nodes.payoffs[node]])

    for node in np.flatnonzero(described & (number == 0))[:1]:
        raise tokens.error(
            nodes.outcome[node],
            f"outcome 0 means no payoff, but lists {show_payoffs(node)}; give it another number",
        )
    for node in np.flatnonzero(described & (counts != players))[:1]:
        raise tokens.error(
            nodes.outcome[node],
            f"expected a payoff for each of {players} players, found {show_payoffs(node)}",
        )
    paying = np.flatnonzero(number)
    opener, _ = _find_repeats(paying, described, number)
    for node in paying[~described[opener[paying]]][:1]:
        raise tokens.error(
            nodes.outcome[node], f"outcome {number[node]} is new here, but lists no payoffs"
        )
    repeats = paying[described[paying] & (opener[paying] != paying)]
    for node in repeats[values.differ(repeats, opener[repeats])][:1]:
        raise tokens.error(
            nodes.outcome[node],
            f"outcome {number[node]} pays {show_payoffs(node)} here, but "
            f"{show_payoffs(opener[node])} on line {tokens.line[nodes.outcome[opener[node]]]}",
        )
    require_few_players(players, len(number), len(tokens))
    table = values.items.reshape(np.count_nonzero(described), players)
    row = np.cumsum(described) - 1  # [nodes] -> row of the table, if described
    return number != 0, table.take(row.take(opener.take(paying)), axis=0)
