"""Slow, recursive readers of both text formats, as an oracle for the real ones.

Each returns a row per node in preorder: (actor, infoset, action labels, numbers), where the numbers
are a chance node's probabilities or a leaf's payoffs. Bad input raises one of REFUSALS.
"""

import math
import re
from collections import deque
from fractions import Fraction

from cfrc_formats.base.game import CHANCE, LEAF

REFUSALS = (AssertionError, LookupError, ValueError, ArithmeticError)
NUMBER = re.compile(r"[+-]?(\d+/\d+|(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?)", re.ASCII)


def real(text):
    assert NUMBER.fullmatch(text)
    value = float(Fraction(text) if "/" in text else text)
    assert math.isfinite(value)
    return value


def integer(text):
    assert re.fullmatch("[0-9]+", text) and int(text) < 10**18
    return int(text)


def plain_efg(text):
    pattern = r'"(?:[^"\\]|\\.)*"|[{},"]|[^ \t\n\v\f{},"]+'
    tokens = deque([*re.findall(pattern, text, re.DOTALL), "the end"])
    assert '"' not in tokens
    take = tokens.popleft
    infosets, outcomes, rows = {}, {}, []

    def string():
        assert tokens[0][0] == '"'
        return re.sub(r'\\(["\\])', r"\1", take()[1:-1])

    def braces(item):
        assert take() == "{"
        items = []
        while tokens[0] != "}":
            items.append(item())
        take()
        return items

    def description(item):
        if tokens[0][0] == '"':
            string()
        elif tokens[0] != "{":
            return None
        return braces(item)

    def payoff():
        value = real(take())
        if tokens[0] == ",":
            take()
        return value

    def node(paid):
        kind, _ = take(), string()
        actor = {"c": CHANCE, "t": LEAF, "p": 0}[kind]
        if kind == "p":
            actor = integer(take()) - 1
            assert 0 <= actor < len(paid)
        if kind != "t":
            key = actor, integer(take())
            listed = description(lambda: (string(), real(take()) if kind == "c" else 1))
            if listed is not None:
                assert min(chance for _, chance in listed) >= 0
                assert kind == "c" or infosets.get(key, listed) == listed
                infosets[key] = listed
            labels, chances = zip(*infosets[key], strict=True)
        number, payoffs = integer(take()), description(payoff)
        if payoffs is not None:
            assert number and outcomes.setdefault(number, payoffs) == payoffs
        if number:
            paid = [a + b for a, b in zip(paid, outcomes[number], strict=True)]
            assert all(map(math.isfinite, paid))
        if kind == "t":
            rows.append((LEAF, None, [], paid))
            return
        rows.append((actor, key, list(labels), list(chances) if kind == "c" else []))
        for _ in labels:
            node(paid)

    assert (take(), take()) == ("EFG", "2") and take() in ("R", "D")
    string()
    players = braces(string)
    if tokens[0][0] == '"':
        string()
    node([0.0] * len(players))
    assert len(tokens) == 1
    return rows


def plain_liteefg(text):
    """In the short-name dialect the labels are None."""
    declared, short_names, in_header = None, False, True
    nodes, infoset = {}, {}
    for number, line in enumerate(text.split("\n")):
        match re.findall(r"[^ \t\v\f]+", line):
            case []:
                continue
            case [first, *_] as words if first[0] == "#":
                option = " ".join(words).lstrip("# ")
                count = re.fullmatch(r"(?:num_)?players ?: ?([0-9]+)[, ]*", option)
                if in_header and count:
                    declared = integer(count[1])
                short_names |= in_header and bool(re.fullmatch("openspiel[, ]*,", option))
                continue
            case ["node", name, *fields]:
                assert nodes.setdefault(name, fields) == fields
            case ["infoset", _, "nodes", *members] if members:
                for member in members:
                    assert member not in infoset
                    infoset[member] = number
            case _:
                raise AssertionError
        in_header = False

    parsed = {}
    for name, fields in nodes.items():
        match fields:
            case ["chance", "actions", *pairs]:
                actions, weights = zip(*(pair.rsplit("=", 1) for pair in pairs), strict=True)
                assert all("=" in pair for pair in pairs)
                weights = [Fraction(real(weight)) for weight in weights]
                assert min(weights) >= 0
                parsed[name] = CHANCE, actions, [float(each / sum(weights)) for each in weights]
            case ["player", player, "actions", *actions] if actions and integer(player):
                parsed[name] = integer(player) - 1, actions, []
            case ["leaf", "payoffs", *pairs]:
                paid = {integer(who): real(value) for who, value in (p.split("=") for p in pairs)}
                assert len(paid) == len(pairs) and 0 not in paid
                parsed[name] = LEAF, [], paid
            case _:
                raise AssertionError
    largest = max(
        max(numbers, default=0) if actor == LEAF else actor + 1
        for actor, _, numbers in parsed.values()
    )
    players = largest if declared is None else declared
    assert largest <= players < 2**15

    def children(name):
        actor, actions, _ = parsed[name]
        stem = name.removesuffix("/") + ("/C:" if actor == CHANCE else f"/P{actor + 1}:")
        return [action if short_names else stem + action for action in actions]

    shapes, rows, unseen = {}, [], set(parsed)
    for name, number in infoset.items():
        actor, actions, _ = parsed[name]
        shape = actor, len(actions) if short_names else actions
        assert actor >= 0 and shapes.setdefault(number, shape) == shape

    def visit(name):
        unseen.remove(name)
        actor, actions, numbers = parsed[name]
        if actor == LEAF:
            numbers = [numbers.get(player + 1, 0.0) for player in range(players)]
        rows.append((actor, infoset.get(name, name), None if short_names else [*actions], numbers))
        for child in children(name):
            visit(child)

    (root,) = unseen - {child for name in parsed for child in children(name)}
    visit(root)
    assert not unseen
    return rows
