"""Read a game from Gambit's `.efg` text."""

import numpy as np

from cfrc.frontends.text.efg_syntax import SYNTAX, parse_efg
from cfrc.frontends.text.escapes import NOTICE, decode_labels
from cfrc.frontends.text.grammar import Nodes, Parse
from cfrc.frontends.text.numbers import read_chances, read_integers, read_reals
from cfrc.frontends.text.tokens import BLANK, Tokens, read_tokens
from cfrc.frontends.text.tree import add_along_paths, link, require_few_players
from cfrc_formats.base import CHANCE, LEAF, GameSpec, Limits, PathLike, Progress, no_progress
from cfrc_formats.base.arrays import Array, Bool, Float64, Int32, Int64
from cfrc_formats.base.runs import run_starts


def read_efg(
    path: PathLike, limits: Limits = Limits(), progress: Progress = no_progress
) -> GameSpec:
    """The game as written. Chance sums, payoff sums and recall are left to validation."""
    tokens = read_tokens(path, SYNTAX, limits, progress)
    parse, vocabulary = parse_efg(tokens), tokens.vocabulary
    close = int(parse.has(slice(None), "names' end").argmax())
    players = tuple(vocabulary.spell(tokens.word[5:close], skip=1))
    nodes = parse.nodes(len(players), 2, "action", "chance action")
    number, opener, described_by = _read_infosets(tokens, nodes)
    parent, edge = _link_nodes(tokens, nodes, described_by)
    probabilities = np.ones(len(nodes.actions.items))  # [listed actions]
    of_chance = parse.has(nodes.actions.items, "chance action")
    after_labels = nodes.actions.items[of_chance] + 1
    probabilities[of_chance] = read_chances(tokens, after_labels, "probability")

    is_decision = nodes.actor >= 0
    opens = is_decision & (opener == np.arange(len(opener)))
    after = nodes.token[opens] + 4  # [infosets] -> the token after the number
    labels = np.where(parse.has(after, "infoset label"), tokens.word[after], BLANK)
    action_labels, action = vocabulary.distinct(tokens.word[nodes.actions.items])
    game = GameSpec(
        parent=parent,
        actor=nodes.actor.astype(np.int16),
        infoset=np.where(is_decision, np.cumsum(opens, dtype=np.int32)[opener] - 1, -1),
        action=np.append(action, np.int32(-1)).take(edge),
        probability=np.append(probabilities, 1).take(edge),
        payoffs=_read_payoffs(tokens, parse, nodes, parent, len(players)),
        infoset_labels=vocabulary.spell(labels, skip=1),
        infoset_numbers=number[opens],
        action_labels=vocabulary.spell(action_labels, skip=1),
        title=tokens.text(3)[1:],
        players=players,
        lines=tokens.line[nodes.token],
    )
    return decode_labels(game) if tokens.text(close + 1) == f'"{NOTICE}' else game


def _read_infosets(tokens: Tokens, nodes: Nodes) -> tuple[Int64, Int64, Int64]:
    """[nodes] the infoset's number, its first node, and the node whose action list applies."""
    actor, actions = nodes.actor, nodes.actions
    inner = np.flatnonzero(actor != LEAF)
    at, number = nodes.token[inner] + 2 + (actor[inner] >= 0), np.zeros(len(actor), np.int64)
    number[inner] = read_integers(tokens, at, "an infoset number")

    def name(node: int) -> str:
        owner = "chance" if actor[node] == CHANCE else f"player {actor[node] + 1}"
        return f"infoset {number[node]} of {owner}"

    described = actions.counts > 0
    opener, newest = _find_repeats(inner, described, actor, number)
    for node in inner[~described[opener[inner]]][:1]:
        raise tokens.error(nodes.token[node], f"{name(node)} is new here, but lists no actions")
    listing = np.flatnonzero(described & (actor >= 0))
    for node in listing[actions.differ(tokens.word[actions.items], listing, opener[listing])][:1]:
        raise tokens.error(
            nodes.token[node],
            f"{name(node)} has the actions {tokens.show_all(actions[node])} here, but "
            f"{tokens.show_all(actions[opener[node]])} on line "
            f"{tokens.line[nodes.token[opener[node]]]}",
        )
    return number, opener, newest


def _find_repeats(members: Int64, described: Bool, *keys: Array) -> tuple[Int64, Int64]:
    """[nodes] -> the first member with the same keys, and the newest described one up to here.

    Other nodes point to themselves.
    """
    opener, newest = np.arange(len(described)), np.arange(len(described))
    order = members[np.lexsort([key[members] for key in keys])]
    start = run_starts(*(key[order] for key in keys))
    if len(start) <= len(order):
        opener[order] = np.repeat(order[start[:-1]], np.diff(start))
        newest[order] = order[np.maximum.accumulate(described[order] * np.arange(len(order)))]
    return opener, newest


def _link_nodes(tokens: Tokens, nodes: Nodes, described_by: Int64) -> tuple[Int32, Int64]:
    arity = nodes.actions.counts[described_by]
    parent, edge, unfinished = link(arity, nodes.actions.start[described_by])
    if unfinished >= 0:
        raise tokens.error(
            len(tokens),
            f"the file ends early: the node on line {tokens.line[nodes.token[unfinished]]} has "
            f"{arity[unfinished]} actions, but a child for only "
            f"{np.count_nonzero(parent == unfinished)}",
        )
    for extra in nodes.token[len(parent) :][:1]:
        raise tokens.error(
            extra,
            f"text after the tree is complete, starting with {tokens.show(extra)}; "
            "each action above already has its child",
        )
    return parent, edge


def _read_payoffs(
    tokens: Tokens, parse: Parse, nodes: Nodes, parent: Int32, players: int
) -> Float64:
    """[leaves, players] the sum of the outcomes on each path."""
    paying, listed = _read_outcomes(tokens, parse, nodes, players)
    is_leaf = nodes.actor == LEAF
    if np.array_equal(paying, is_leaf):
        return listed
    totals = np.zeros((len(is_leaf), players))
    totals[paying] = listed
    add_along_paths(parent, totals)
    for at in nodes.token[~np.isfinite(totals).all(axis=1)][:1]:
        raise tokens.error(at, "the payoffs on the way here sum past the largest 64-bit float")
    return totals.compress(is_leaf, axis=0)


def _read_outcomes(
    tokens: Tokens, parse: Parse, nodes: Nodes, players: int
) -> tuple[Bool, Float64]:
    """[nodes] whether it has an outcome, and [those that do, players] the outcome's payoffs."""
    at, payoffs = parse.where("outcome"), nodes.payoffs
    number = read_integers(tokens, at, "an outcome number")
    described = parse.has(at + 1, "outcome label", "payoffs")
    values = read_reals(tokens, payoffs.items, "payoff")

    def show(node: int) -> str:
        return tokens.show_all(payoffs[node])

    for node in np.flatnonzero(described & (number == 0))[:1]:
        raise tokens.error(
            at[node], f"outcome 0 means no payoff, but lists {show(node)}; give it another number"
        )
    for node in np.flatnonzero(described & (payoffs.counts != players))[:1]:
        raise tokens.error(
            at[node], f"expected a payoff for each of {players} players, found {show(node)}"
        )
    paying = np.flatnonzero(number)
    opener, _ = _find_repeats(paying, described, number)
    for node in paying[~described[opener[paying]]][:1]:
        raise tokens.error(at[node], f"outcome {number[node]} is new here, but lists no payoffs")
    repeats = paying[described[paying] & (opener[paying] != paying)]
    for node in repeats[payoffs.differ(values, repeats, opener[repeats])][:1]:
        raise tokens.error(
            at[node],
            f"outcome {number[node]} pays {show(node)} here, but {show(opener[node])} on line "
            f"{tokens.line[at[opener[node]]]}",
        )
    require_few_players(players, len(number), len(tokens))
    table = values.reshape(np.count_nonzero(described), players)
    row = np.cumsum(described) - 1  # [nodes] -> row of the table, if described
    return number != 0, table.take(row.take(opener.take(paying)), axis=0)
