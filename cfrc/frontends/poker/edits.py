"""Add lines to a spot's tree, and remove others."""

import re
from decimal import Decimal
from fractions import Fraction

from cfrc.frontends.poker.betting import Line, Node, Rules
from cfrc_formats.base import GameError, naming
from cfrc_formats.poker.sizes import in_steps
from cfrc_formats.poker.streets import spelled
from cfrc_formats.public.program import DEAL, FOLDED

_CARD = re.compile("[2-9tjqka][shdc]")
_BET = re.compile(r"b(\d{1,15}(\.\d+)?)", re.ASCII)


def apply_edits(rules: Rules) -> None:
    for key, texts, edit in (("add", rules.spot.add, _add), ("remove", rules.spot.remove, _remove)):
        for text in texts:
            with naming(f"tree.{key}: {text!r}"):
                words = [spelled(word) for word in text.split()]
                if not words:
                    raise GameError("an edit is a line, as in 'x b45', and this one is empty")
                for card in filter(_CARD.fullmatch, words):
                    raise GameError(f"it names the card {card}: an edit holds on every runout")
                edit(rules, *_follow(rules, words[:-1]), words[-1])


def _follow(rules: Rules, words: list[str]) -> tuple[Node, Line]:
    """The decision after these actions."""
    node, line = rules.root(), Line()
    for word in words:
        rules.added.setdefault(line, set())
        node = _child(rules, node, line, word)
        line += (node.action,)
        while node.kind == DEAL:
            node = rules.dealt(node)
        node = node._replace(line=line)
        if node.kind >= FOLDED:
            raise GameError(f"the hand is over {_where(rules, line)}")
    rules.added.setdefault(line, set())
    return node, line


def _child(rules: Rules, node: Node, line: Line, word: str) -> Node:
    legal = {rules.name(child.action): child for child in rules.children(node)}
    if word not in legal:
        raise GameError(
            f"{word!r} is not an action {_where(rules, line)}: "
            f"the legal actions are {', '.join(legal)}"
        )
    return legal[word]


def _add(rules: Rules, node: Node, line: Line, word: str) -> None:
    turn, where = rules.turn(node), _where(rules, line)
    if not (bet := _BET.fullmatch(word)):
        raise GameError(f"only a bet or raise can be added, as in b45, and {word!r} is none")
    if turn.facing == turn.stack:
        raise GameError(f"the opponent is all-in {where}")
    total = in_steps(Fraction(Decimal(bet[1])), rules.spot.stakes.cents, word)
    if not turn.least <= total <= turn.stack:
        bounds = f"{rules.name(turn.least)} to {rules.name(turn.stack)}"
        raise GameError(f"{word} is out of bounds: {where} a bet goes from {bounds}")
    if any(child.action == total for child in rules.children(node)):
        raise GameError(f"{word} is there already")
    rules.added[line].add(total)


def _remove(rules: Rules, node: Node, line: Line, word: str) -> None:
    rules.removed.add((*line, _child(rules, node, line, word).action))
    if not rules.children(node):
        raise GameError(f"it would leave no action {_where(rules, line)}")


def _where(rules: Rules, line: Line) -> str:
    return f"after {' '.join(map(rules.name, line))!r}" if line else "at the root"
