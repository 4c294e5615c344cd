"""Read a game from LiteEFG's `.game` text."""

import numpy as np

from cfrc.frontends.text import liteefg_names as names
from cfrc.frontends.text.escapes import NOTICE, decode_labels
from cfrc.frontends.text.grammar import Nodes, Parse
from cfrc.frontends.text.liteefg_syntax import SYNTAX, parse_liteefg, read_header
from cfrc.frontends.text.numbers import read_chances, read_players, read_reals
from cfrc.frontends.text.tokens import BLANK, Tokens, read_tokens
from cfrc.frontends.text.tree import link, require_few_players
from cfrc_formats.base import CHANCE, LEAF, GameSpec, Limits, PathLike, Progress, no_progress
from cfrc_formats.base.arrays import Float64, Int32, Int64
from cfrc_formats.base.runs import numbered_within, offsets, owners
from cfrc_runtime.devices.cpu.jit import jit


def read_liteefg(
    path: PathLike, limits: Limits = Limits(), progress: Progress = no_progress
) -> GameSpec:
    """The game as written. Agreement within infosets, sums and recall are left to validation."""
    tokens = read_tokens(path, SYNTAX, limits, progress)
    parse, vocabulary = parse_liteefg(tokens), tokens.vocabulary
    players, options = read_header(tokens, parse)
    names.drop_repeated_lines(tokens, parse)
    nodes = parse.nodes(players, 1, "action")
    if not len(nodes.token):
        raise tokens.error(len(tokens), "the file has no nodes")
    words, probabilities = _read_actions(tokens, nodes)
    actions_name_children = "openspiel," in options
    child_names = words if actions_name_children else names.name_children(tokens, nodes, words)
    node_named = np.full(len(vocabulary), -1, np.int32)  # [words] -> node
    node_named[tokens.word[nodes.token - 1]] = np.arange(len(nodes.token), dtype=np.int32)
    order = names.order_nodes(tokens, nodes, child_names, node_named[child_names])
    parent, edge, _ = link(nodes.actions.counts[order], nodes.actions.start[order])
    infoset, first_node, labels = _read_infosets(tokens, parse, nodes, node_named, order)
    if actions_name_children:
        words = _last_steps(tokens, nodes, infoset, first_node, child_names)
    payoffs = _read_payoffs(tokens, nodes, order, players)
    action_labels, action = vocabulary.distinct(words)
    game = GameSpec(
        parent=parent,
        actor=nodes.actor[order].astype(np.int16),
        infoset=infoset[order],
        action=np.append(action, np.int32(-1)).take(edge),
        probability=np.append(probabilities, 1).take(edge),
        payoffs=payoffs,
        infoset_labels=vocabulary.spell(labels),
        infoset_numbers=numbered_within(nodes.actor[first_node]) + 1,
        action_labels=vocabulary.spell(action_labels),
        players=tuple(f"Player {player + 1}" for player in range(payoffs.shape[1])),
        lines=tokens.line[nodes.token[order]],
    )
    return decode_labels(game) if NOTICE in options else game


def _split_pairs(tokens: Tokens, at: Int64, form: str) -> tuple[Int32, Int32]:
    before, after = tokens.vocabulary.split(tokens.word[at], "=")
    for bad in at[before < 0][:1]:
        raise tokens.error(bad, f"expected {form}, found {tokens.show(bad)}")
    return before, after


def _read_actions(tokens: Tokens, nodes: Nodes) -> tuple[Int32, Float64]:
    """[actions] -> word, and [actions] the probability, which is 1 for a player's."""
    words, probabilities = tokens.word[nodes.actions.items], np.ones(len(nodes.actions.items))
    of_chance = np.repeat(nodes.actor == CHANCE, nodes.actions.counts)
    at = nodes.actions.items[of_chance]
    words[of_chance], numbers = _split_pairs(tokens, at, "ACTION=WEIGHT")
    weights = read_chances(tokens, at, "weight", numbers)
    counts = nodes.actions.counts[nodes.actor == CHANCE]
    first = offsets(counts)[:-1]
    largest = np.maximum.reduceat(weights, first)
    for bad in at[first[largest == 0]][:1]:
        raise tokens.error(bad, "the weights of this chance node are all 0")
    # Scaling by a power of two is exact, and keeps the sum from overflowing.
    weights = np.ldexp(weights, -np.repeat(np.frexp(largest)[1], counts))
    probabilities[of_chance] = weights / np.repeat(np.add.reduceat(weights, first), counts)
    return words, probabilities


def _read_infosets(
    tokens: Tokens, parse: Parse, nodes: Nodes, node_named: Int32, order: Int32
) -> tuple[Int32, Int32, Int32]:
    """[nodes] -> infoset or -1, and [infosets] -> the first node and the label's word.

    Those on infoset lines come first, and then the singletons in preorder.
    """
    label = parse.where("infoset label")
    members = parse.lists(label, "member")
    at = members.items
    member = node_named[tokens.word[at]]
    for bad in at[member < 0][:1]:
        raise tokens.error(bad, f"the infoset lists {tokens.show(bad)}, but no node has that name")
    for bad in at[nodes.actor[member] < 0][:1]:
        raise tokens.error(bad, f"the infoset lists {tokens.show(bad)}, where no player moves")
    for again, earlier in zip(*names.find_repeats(member), strict=True):
        name, line = tokens.show(at[again]), tokens.line[at[earlier]]
        raise tokens.error(at[again], f"node {name} is already in the infoset on line {line}")
    infoset = np.full(len(order), -1, np.int32)
    infoset[member] = owners(members.start)
    alone = order[((nodes.actor >= 0) & (infoset < 0))[order]]
    infoset[alone] = len(label) + np.arange(len(alone))
    first_node = np.concatenate([member[members.start[:-1]], alone])
    return infoset, first_node, np.pad(tokens.word[label], (0, len(alone)), constant_values=BLANK)


def _last_steps(
    tokens: Tokens, nodes: Nodes, infoset: Int32, first_node: Int32, child_names: Int32
) -> Int32:
    """[actions] -> word: `b` for the child `a/b` or `a/b/`; blank where an infoset disagrees."""
    before, steps = tokens.vocabulary.split(child_names, "/")
    closed = (steps == BLANK) & (before >= 0)
    steps[closed] = tokens.vocabulary.split(before[closed], "/")[1]
    decisions = np.flatnonzero(infoset >= 0)
    differ = nodes.actions.differ(steps, decisions, first_node[infoset[decisions]])
    unlabelled = np.isin(infoset, infoset[decisions[differ]])
    return np.where(np.repeat(unlabelled, nodes.actions.counts), BLANK, steps)


def _read_payoffs(tokens: Tokens, nodes: Nodes, order: Int32, declared: int | None) -> Float64:
    """[leaves in preorder, players]"""
    listed, actor = nodes.payoffs.items, nodes.actor
    words, which = tokens.vocabulary.distinct(tokens.word.take(listed))
    at = np.full(len(words), len(tokens))  # [words] -> the first token that has it
    np.minimum.at(at, which, listed)
    payees, numbers = _split_pairs(tokens, at, "PLAYER=PAYOFF")
    player = read_players(tokens, at, declared, payees) - 1
    values = read_reals(tokens, at, "payoff", numbers)
    players = int(max(actor.max(), player.max(initial=-1))) + 1 if declared is None else declared
    require_few_players(players, len(actor), len(tokens))
    leaves = order.compress((actor == LEAF).take(order))
    payoffs = np.full((len(leaves), players), np.nan)  # NaN until listed
    if (repeat := _fill_payoffs(leaves, nodes.payoffs.start, which, player, values, payoffs)) >= 0:
        again = listed[repeat]
        raise tokens.error(again, f"{tokens.show(again)} is a second payoff for that player")
    payoffs[np.isnan(payoffs)] = 0
    return payoffs


@jit
def _fill_payoffs(
    leaves: Int32, start: Int64, which: Int32, player: Int64, values: Float64, payoffs: Float64
) -> int:
    """Returns the first listed payoff whose player the leaf has already paid, or -1."""
    for leaf in range(len(leaves)):
        for item in range(start[leaves[leaf]], start[leaves[leaf] + 1]):
            payee = player[which[item]]
            if not np.isnan(payoffs[leaf, payee]):
                return item
            payoffs[leaf, payee] = values[which[item]]
    return -1
