"""Recover the tree of a `.game` file from the names of its nodes."""

import numpy as np

from cfrc.frontends.text.liteefg_syntax import Nodes
from cfrc.frontends.text.tokens import Tokens, excerpt
from cfrc.frontends.text.tree import preorder
from cfrc.frontends.text.vocabulary import Vocabulary
from cfrc_formats.arrays import Array, Int32, Int64
from cfrc_formats.game import CHANCE, LEAF
from cfrc_formats.strings import Strings


def name_children(vocabulary: Vocabulary, nodes: Nodes, actor: Int64, action: Int32) -> Int32:
    """[actions] -> word: the parent's name, a slash, `C:` or `P1:`, and the action.

    Stops once the names outweigh all the file's words, as one is then wrong. That keeps a long name
    with many actions from taking quadratic time.
    """
    inner = np.flatnonzero(actor != LEAF)
    name, actor, counts = nodes.name[inner], actor[inner], nodes.actions.counts[inner]
    movers = np.unique(actor)
    prefixes = ["C:" if mover == CHANCE else f"P{mover + 1}:" for mover in movers]
    joints = vocabulary.add_strings(
        Strings.of(slash + prefix for prefix in prefixes for slash in ("/", ""))
    )
    joint = joints[2 * np.searchsorted(movers, actor) + vocabulary.ends_with(name, "/")]
    pieces = np.column_stack([np.repeat(name, counts), np.repeat(joint, counts), action])
    return vocabulary.join(pieces, most_bytes=vocabulary.total_bytes)


def find_nodes(vocabulary: Vocabulary, nodes: Nodes, names: Array) -> Int32:
    """The node with each name, or -1."""
    node = np.full(len(vocabulary), -1, np.int32)
    node[nodes.name] = np.arange(len(nodes.name))
    return node[names]


def first_repeat(values: Array) -> tuple[int, int] | None:
    """The earliest position whose value came before, and where it did."""
    if not len(values) or np.bincount(values).max() == 1:
        return None
    _, first, which = np.unique(values, return_index=True, return_inverse=True)
    repeat = int(np.argmax(first[which] != np.arange(len(values))))
    return repeat, int(first[which[repeat]])


def order_nodes(tokens: Tokens, nodes: Nodes, child_names: Int32) -> Int32:
    """[preorder] -> node, given [actions] -> the word that names its child."""
    at = nodes.actions.items
    child = find_nodes(tokens.vocabulary, nodes, child_names)

    def show_child(edge: int) -> str:
        return excerpt(tokens.vocabulary[child_names[edge]])

    def show_node(node: int) -> str:
        return tokens.show(nodes.first[node] + 1)

    for edge in np.flatnonzero(child < 0)[:1]:
        raise tokens.error(
            at[edge],
            f"the action {tokens.show(at[edge])} leads to {show_child(edge)}, "
            "but no node has that name",
        )
    if repeat := first_repeat(child):
        edge, earlier = repeat
        raise tokens.error(
            at[edge],
            f"the action {tokens.show(at[edge])} leads to {show_child(edge)}, "
            f"as another on line {tokens.line[at[earlier]]} already does",
        )
    roots = np.flatnonzero(np.bincount(child, minlength=len(nodes.name)) == 0)
    if len(roots) > 1:
        root = roots[np.argmin(tokens.vocabulary.lengths(nodes.name[roots]))]
        stray = roots[roots != root][0]
        raise tokens.error(
            nodes.first[stray],
            f"no action leads to node {show_node(stray)}, and {show_node(root)} is the root",
        )
    order = preorder(int(roots[0]), nodes.actions.start, child) if len(roots) else child[:0]
    for stray in np.flatnonzero(np.bincount(order, minlength=len(nodes.name)) == 0)[:1]:
        raise tokens.error(
            nodes.first[stray], f"node {show_node(stray)} lies on or under a cycle of actions"
        )
    return order
