"""Recover the tree of a `.game` file from the names of its nodes."""

import numpy as np

from cfrc.frontends.text.grammar import Lists, Nodes, Parse
from cfrc.frontends.text.liteefg_syntax import NEWLINE
from cfrc.frontends.text.tokens import Tokens, excerpt
from cfrc.frontends.text.tree import preorder
from cfrc_formats.base import CHANCE, LEAF, Array, Int32, Int64, Strings, offsets, spans


def find_repeats(values: Array) -> tuple[Int64, Int64]:
    """The positions whose value came before, and where each first did. No value is negative."""
    seen = np.zeros(values.max(initial=0) + 1, np.bool_)
    seen[values] = True
    if np.count_nonzero(seen) == len(values):
        return values[:0], values[:0]
    _, first, which = np.unique(values, return_index=True, return_inverse=True)
    repeats = np.flatnonzero(first[which] != np.arange(len(values)))
    return repeats, first[which[repeats]]


def drop_repeated_lines(tokens: Tokens, parse: Parse) -> None:
    """A second line for a node must say the same as the first."""
    at = parse.where("name")
    repeats, originals = find_repeats(tokens.word[at])
    if len(repeats):
        ends = np.flatnonzero(tokens.word == NEWLINE)
        lengths = ends[np.searchsorted(ends, at)] - at
        lines = Lists(spans(at, lengths), offsets(lengths))
        for bad in np.flatnonzero(lines.differ(tokens.word[lines.items], repeats, originals))[:1]:
            raise tokens.error(
                at[repeats[bad]],
                f"node {tokens.show(at[repeats[bad]])} is already on line "
                f"{tokens.line[at[originals[bad]]]}, where it reads differently",
            )
        parse.forget(spans(at[repeats], lengths[repeats]))


def name_children(tokens: Tokens, nodes: Nodes, action: Int32) -> Int32:
    """[actions] -> word: the parent's name, a slash, `C:` or `P1:`, and the action.

    Stops once the names outweigh all the file's words, as one is then wrong. That keeps a long name
    with many actions from taking quadratic time.
    """
    inner, vocabulary = np.flatnonzero(nodes.actor != LEAF), tokens.vocabulary
    name = tokens.word[nodes.token[inner] - 1]
    actor, counts = nodes.actor[inner], nodes.actions.counts[inner]
    movers = np.unique(actor)
    prefixes = ["C:" if mover == CHANCE else f"P{mover + 1}:" for mover in movers]
    spelled_joints = (slash + prefix for prefix in prefixes for slash in ("/", ""))
    joints = vocabulary.add_strings(Strings.of(spelled_joints))
    joint = joints[2 * np.searchsorted(movers, actor) + vocabulary.ends_with(name, "/")]
    pieces = np.column_stack([np.repeat(name, counts), np.repeat(joint, counts), action])
    if vocabulary.lengths(name) @ counts > vocabulary.total_bytes:
        spelled = np.cumsum(np.repeat(vocabulary.lengths(name), counts))  # [actions] bytes so far
        pieces = pieces[: np.searchsorted(spelled, vocabulary.total_bytes) + 1]
    return vocabulary.join(pieces)


def order_nodes(tokens: Tokens, nodes: Nodes, child_names: Int32, child: Int32) -> Int32:
    """[preorder] -> node, given [actions] -> the word that names its child, and that node or -1."""
    at, name = nodes.actions.items, nodes.token - 1

    def leads(edge: int) -> str:
        child_name = excerpt(tokens.vocabulary[child_names[edge]])
        return f"the action {tokens.show(at[edge])} leads to {child_name}"

    for edge in np.flatnonzero(child < 0)[:1]:
        raise tokens.error(at[edge], f"{leads(edge)}, but no node has that name")
    for edge, earlier in zip(*find_repeats(child), strict=True):
        line = tokens.line[at[earlier]]
        raise tokens.error(at[edge], f"{leads(edge)}, as another on line {line} already does")
    roots = np.flatnonzero(np.bincount(child, minlength=len(name)) == 0)
    if len(roots) > 1:
        root = roots[np.argmin(tokens.vocabulary.lengths(tokens.word[name[roots]]))]
        stray = name[roots[roots != root][0]]
        raise tokens.error(
            stray,
            f"no action leads to node {tokens.show(stray)}, "
            f"and {tokens.show(name[root])} is the root",
        )
    order = preorder(int(roots[0]), nodes.actions.start, child) if len(roots) else child[:0]
    for stray in name[np.bincount(order, minlength=len(name)) == 0][:1]:
        raise tokens.error(stray, f"node {tokens.show(stray)} lies on or under a cycle of actions")
    return order
