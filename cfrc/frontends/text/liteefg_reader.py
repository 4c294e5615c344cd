"""Read a game from LiteEFG's `.game` text."""

from dataclasses import dataclass

import numpy as np

from cfrc.frontends.text.labels import decode_labels, spell_labels
from cfrc.frontends.text.liteefg_names import find_nodes, first_repeat, name_children, order_nodes
from cfrc.frontends.text.liteefg_syntax import SYNTAX, InfosetLines, Nodes, parse
from cfrc.frontends.text.numbers import read_chances, read_players, read_reals
from cfrc.frontends.text.tokens import BLANK, Tokens, read_tokens
from cfrc.frontends.text.tree import link, require_few_players
from cfrc.frontends.text.vocabulary import Vocabulary
from cfrc_formats.arrays import Array, Float64, Int32, Int64, offsets, owners
from cfrc_formats.atomic import PathLike
from cfrc_formats.game import CHANCE, LEAF, GameSpec
from cfrc_formats.limits import Limits
from cfrc_formats.progress import Progress, no_progress
from cfrc_runtime.devices.cpu.jit import jit

_DEFAULT_LIMITS = Limits()


@dataclass(frozen=True, eq=False)
class _Infosets:
    """Those on infoset lines, in order, and then the singletons in preorder."""

    infoset: Int32  # [nodes] -> infoset; -1 off decisions
    first_node: Int32  # [infosets] -> node
    label: Int32  # [infosets] -> word


def read_liteefg(
    path: PathLike, limits: Limits = _DEFAULT_LIMITS, progress: Progress = no_progress
) -> GameSpec:
    """The game as written. Payoff sums and recall are left to validation."""
    tokens = read_tokens(path, SYNTAX, limits, progress)
    vocabulary = tokens.vocabulary
    header, nodes, lines = parse(tokens)
    limits.check_nodes(len(nodes.first))
    actor = np.where(nodes.is_chance, CHANCE, LEAF)
    at = nodes.first[nodes.is_decision] + 3
    actor[nodes.is_decision] = read_players(tokens, at, tokens.word[at], header.players) - 1
    words, probabilities = _read_actions(tokens, nodes)

    if header.actions_name_children:
        order = order_nodes(tokens, nodes, words)
        words = _last_steps(vocabulary, words)
    else:
        order = order_nodes(tokens, nodes, name_children(vocabulary, nodes, actor, words))
    tree, _ = link(nodes.actions.counts[order], limits)
    infosets = _read_infosets(tokens, nodes, lines, actor, order)
    words = _match_actions(tokens, nodes, infosets, words, header.actions_name_children)
    payoffs = _read_payoffs(tokens, nodes, actor, order, header.players)

    infoset_labels, action_labels, action = spell_labels(
        vocabulary, infosets.label, words, limits, quoted=False
    )
    first_action = nodes.actions.start[order]
    game = GameSpec(
        parent=tree.parent,
        actor=actor[order].astype(np.int16),
        infoset=infosets.infoset[order],
        action=tree.spread(first_action, action, at_root=-1),
        probability=tree.spread(first_action, probabilities, at_root=1),
        payoffs=payoffs,
        infoset_labels=infoset_labels,
        infoset_numbers=_number_by_player(actor[infosets.first_node]),
        action_labels=action_labels,
        players=tuple(f"Player {player + 1}" for player in range(payoffs.shape[1])),
        lines=tokens.line[nodes.first[order]],
    )
    return decode_labels(game) if header.labels_are_encoded else game


def _split_pairs(tokens: Tokens, at: Int64, form: str) -> tuple[Int32, Int32]:
    before, after = tokens.vocabulary.split(tokens.word[at], "=")
    for bad in at[before < 0][:1]:
        raise tokens.error(bad, f"expected {form}, found {tokens.show(bad)}")
    return before, after


def _read_actions(tokens: Tokens, nodes: Nodes) -> tuple[Int32, Float64]:
    """[actions] -> word, and [actions] the probability, which is 1 for a player's."""
    words, probabilities = tokens.word[nodes.actions.items], np.ones(len(nodes.actions.items))
    of_chance = np.repeat(nodes.is_chance, nodes.actions.counts)
    at = nodes.actions.items[of_chance]
    words[of_chance], numbers = _split_pairs(tokens, at, "ACTION=WEIGHT")
    weights = read_chances(tokens, at, numbers, "weight")
    counts = nodes.actions.counts[nodes.is_chance]
    first = offsets(counts)[:-1]
    largest = np.maximum.reduceat(weights, first)
    for bad in at[first[largest == 0]][:1]:
        raise tokens.error(bad, "the weights of this chance node are all 0")
    # Scaling by a power of two is exact, and keeps the sum from overflowing.
    weights = np.ldexp(weights, -np.repeat(np.frexp(largest)[1], counts))
    probabilities[of_chance] = weights / np.repeat(np.add.reduceat(weights, first), counts)
    return words, probabilities


def _last_steps(vocabulary: Vocabulary, names: Int32) -> Int32:
    """`b` for the names `a/b` and `a/b/`."""
    before, after = vocabulary.split(names, "/")
    closed = (after == BLANK) & (before >= 0)
    after[closed] = vocabulary.split(before[closed], "/")[1]
    return after


def _read_infosets(
    tokens: Tokens, nodes: Nodes, lines: InfosetLines, actor: Int64, order: Int32
) -> _Infosets:
    at = lines.members.items
    member = find_nodes(tokens.vocabulary, nodes, tokens.word[at])
    for bad in at[member < 0][:1]:
        raise tokens.error(bad, f"the infoset lists {tokens.show(bad)}, but no node has that name")
    for bad in at[actor[member] < 0][:1]:
        raise tokens.error(bad, f"the infoset lists {tokens.show(bad)}, where no player moves")
    if repeat := first_repeat(member):
        again, earlier = at[list(repeat)]
        raise tokens.error(
            again,
            f"node {tokens.show(again)} is already in the infoset on line {tokens.line[earlier]}",
        )
    line = owners(lines.members.start)
    first = lines.members.start[line]
    for bad in np.flatnonzero(actor[member] != actor[member[first]])[:1]:
        raise tokens.error(
            at[bad],
            f"the infoset joins {tokens.show(at[first[bad]])} of player "
            f"{actor[member[first[bad]]] + 1} and {tokens.show(at[bad])} of player "
            f"{actor[member[bad]] + 1}",
        )
    infoset = np.full(len(actor), -1, np.int32)
    infoset[member] = line
    alone = order[(nodes.is_decision & (infoset < 0))[order]]
    infoset[alone] = len(lines.label) + np.arange(len(alone))
    return _Infosets(
        infoset,
        first_node=np.concatenate([member[lines.members.start[:-1]], alone]),
        label=np.pad(lines.label, (0, len(alone)), constant_values=BLANK),
    )


def _match_actions(
    tokens: Tokens, nodes: Nodes, infosets: _Infosets, words: Int32, by_position: bool
) -> Int32:
    """The actions' labels, now the same across each infoset.

    Where actions match by position only, labels that disagree are dropped.
    """
    labels = nodes.actions.holding(words)
    decisions = np.flatnonzero(nodes.is_decision)
    peers = infosets.first_node[infosets.infoset[decisions]]
    differ = labels.differ(decisions, peers)
    wrong = labels.counts[decisions] != labels.counts[peers] if by_position else differ
    for bad in np.flatnonzero(wrong)[:1]:
        here, there = (
            tokens.show_all(tokens.word[nodes.actions[node[bad]]]) for node in (decisions, peers)
        )
        first, peer = nodes.first[decisions[bad]], nodes.first[peers[bad]]
        raise tokens.error(
            first,
            f"node {tokens.show(first + 1)} has the actions {here}, but {tokens.show(peer + 1)} "
            f"of the same infoset has {there} on line {tokens.line[peer]}",
        )
    unlabelled = np.isin(infosets.infoset, infosets.infoset[decisions[differ]])
    return np.where(np.repeat(unlabelled, labels.counts), BLANK, words)


def _read_payoffs(
    tokens: Tokens, nodes: Nodes, actor: Int64, order: Int32, declared: int | None
) -> Float64:
    """[leaves in preorder, players]"""
    at, which = tokens.distinct(nodes.payoffs.items)
    payees, numbers = _split_pairs(tokens, at, "PLAYER=PAYOFF")
    player = read_players(tokens, at, payees, declared) - 1
    values = read_reals(tokens, at, numbers, "payoff")
    players = int(max(actor.max(), player.max(initial=-1))) + 1 if declared is None else declared
    require_few_players(players, len(actor), len(tokens))
    leaves = order.compress((actor == LEAF).take(order))
    payoffs = np.full((len(leaves), players), np.nan)  # NaN until listed
    repeat = _fill_payoffs(leaves, nodes.payoffs.start, which, player, values, payoffs)
    if repeat >= 0:
        again = nodes.payoffs.items[repeat]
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


def _number_by_player(player: Array) -> Int64:
    """[infosets] the position among its player's, from 1."""
    order = np.argsort(player, kind="stable")
    numbers = np.empty(len(player), np.int64)
    numbers[order] = np.arange(1, len(player) + 1) - offsets(np.bincount(player))[player[order]]
    return numbers
