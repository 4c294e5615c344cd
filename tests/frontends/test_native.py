import copy
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import pytest

from cfrc.frontends.native.states import State, is_state, read_native
from cfrc_formats.base.errors import GameError
from cfrc_formats.base.game import CHANCE, LEAF


@dataclass(frozen=True)
class Guess:
    """A bent coin is tossed, and player 1 guesses it unseen."""

    moves: tuple = ()

    def actor(self):
        return (CHANCE, 1, LEAF)[len(self.moves)]

    def actions(self):
        return ["heads", "tails"]

    def child(self, action):
        return replace(self, moves=(*self.moves, action))

    def probabilities(self):
        return [Fraction(1, 4), Fraction(3, 4)]

    def infoset(self):
        return "tossed"

    def payoffs(self):
        return (-1, 1) if self.moves[0] == self.moves[1] else (2, -2)


def faulty(method, moves, returned):
    """The game, but with one method returning something else after these moves."""

    def override(self, *action):
        return returned if self.moves == moves else getattr(Guess, method)(self, *action)

    return type("Faulty", (Guess,), {method: override})()


def refusal(root):
    with pytest.raises(GameError) as caught:
        read_native(root)
    assert caught.value.kind == "malformed"
    return str(caught.value)


def test_the_tree_is_recorded_in_preorder():
    spec = read_native(Guess())
    assert spec.parent.tolist() == [-1, 0, 1, 1, 0, 4, 4]
    assert spec.actor.tolist() == [CHANCE, 1, LEAF, LEAF, 1, LEAF, LEAF]
    assert spec.infoset.tolist() == [-1, 0, -1, -1, 0, -1, -1]
    assert spec.probability.tolist() == [1, 0.25, 1, 1, 0.75, 1, 1]
    assert spec.payoffs.tolist() == [[-1, 1], [2, -2], [2, -2], [-1, 1]]
    assert spec.path(5) == ["tails", "heads"]
    assert list(spec.infoset_labels) == ["tossed"]
    assert (spec.title, spec.action_ids) == ("Guess", None)


@pytest.mark.parametrize(
    ("error", "kind"), [(SystemExit(0), "malformed"), (MemoryError(), "too-large")]
)
def test_a_game_that_exits_or_runs_out_of_memory_is_refused_at_its_state(error, kind):
    class Quitter(Guess):
        def payoffs(self):
            raise error

    with pytest.raises(GameError, match=rf"(?s)raised {type(error).__name__}.*after") as caught:
        read_native(Quitter())
    assert caught.value.kind == kind


def test_the_root_may_be_a_leaf():
    spec = read_native(Guess(("heads", "tails")))
    assert spec.parent.tolist() == [-1]
    assert spec.payoffs.tolist() == [[2, -2]]


def test_two_players_may_use_one_label():
    class Twice(Guess):
        def actor(self):
            return (0, 1, LEAF)[len(self.moves)]

    spec = read_native(Twice())
    assert list(spec.infoset_labels) == ["tossed", "tossed"]
    assert spec.infoset_numbers.tolist() == [0, 0]


def test_generators_and_numpy_values_are_accepted():
    class Arrays(Guess):
        def actor(self):
            return np.int64(super().actor())

        def actions(self):
            yield from super().actions()

        def payoffs(self):
            return np.array(super().payoffs(), np.float32)

    assert np.array_equal(read_native(Arrays()).payoffs, read_native(Guess()).payoffs)


def test_three_players_are_left_to_validation():
    class Three(Guess):
        def payoffs(self):
            return 1, 0, -1

    spec = read_native(Three())
    assert len(spec.players) == spec.payoffs.shape[1] == 3


def test_a_state_is_told_from_its_class():
    assert is_state(Guess())
    assert not any(map(is_state, [Guess, lambda: Guess(), "kuhn", None, read_native(Guess())]))


def test_progress_ends_at_the_number_of_nodes():
    reports = []
    read_native(Guess(), progress=lambda *report: reports.append(report))
    assert reports[-1][1:] == (7, 7)


@pytest.mark.parametrize(
    ("method", "moves", "returned", "problem"),
    [
        ("actor", ("tails",), None, "actor() returned None"),
        ("actor", ("tails",), "chance", "actor() returned 'chance'"),
        ("actor", ("tails",), -4, "actor() returned -4"),
        ("actor", ("tails",), 1.0, "actor() returned 1.0"),
        ("actions", ("tails",), None, "actions() returned None"),
        ("actions", ("tails",), {"heads"}, "fixed order"),
        ("actions", ("tails",), [], "has no actions"),
        ("child", ("tails",), None, "returned None, not a state"),
        ("infoset", ("tails",), ("tossed",), "not a string"),
        ("payoffs", ("tails", "heads"), 1, "payoffs() returned 1"),
        ("payoffs", ("tails", "heads"), {0: 1, 1: -1}, "not a list of numbers"),
        ("payoffs", ("tails", "heads"), ("1", "-1"), "not a list of numbers"),
        ("payoffs", ("tails", "heads"), (10**400, 0), "not a list of numbers"),
        ("payoffs", ("tails", "heads"), (1, 0, -1), "3 payoffs"),
        ("payoffs", ("heads", "heads"), (), "0 payoffs"),
        ("payoffs", ("tails", "heads"), (np.nan, 0), "not all finite"),
        ("probabilities", (), [1.0], "2 actions but 1 probabilities"),
        ("probabilities", (), [1.5, -0.5], "probability of -0.5"),
        ("probabilities", (), [np.nan, 1], "probability of nan"),
    ],
)
def test_a_wrong_answer_points_to_the_state(method, moves, returned, problem):
    message = refusal(faulty(method, moves, returned))
    assert problem in message
    assert (f"after {' > '.join(moves)}," if moves else "at the root") in message
    assert f"Faulty(moves={moves})" in message


def test_other_actions_within_an_infoset_name_both_states():
    message = refusal(faulty("actions", ("tails",), ["tails", "heads"]))
    assert "'tossed' has the actions ['heads', 'tails'] after heads" in message
    assert "but ['tails', 'heads']\n  after tails" in message


def test_an_exception_names_the_line_of_the_game():
    class Raises(Guess):
        def payoffs(self):
            return Fraction(1, len(set(self.moves)) - 1), 0

    message = refusal(Raises())
    line = Raises.payoffs.__code__.co_firstlineno + 1
    assert f"{__file__}:{line}: payoffs() raised ZeroDivisionError" in message
    assert "after heads > heads" in message


def test_a_missing_method_is_named():
    class Bare:
        def actor(self):
            return LEAF

    class Inherits(Bare, State):
        pass

    assert "no attribute 'payoffs'" in refusal(Bare())
    assert "payoffs" in refusal(type("Hidden", (Bare,), {"__repr__": None})())
    assert "payoffs() returned None" in refusal(Inherits())


@pytest.mark.parametrize("clone", [lambda state: state, copy.copy])
def test_a_move_that_changes_its_state_is_caught(clone):
    class Mutates(Guess):
        def child(self, action):
            child = clone(self)
            child.moves.append(action)
            return child

    assert "changed the state" in refusal(Mutates([]))


def test_players_counted_from_one_are_caught():
    assert "player 2 moves after tails" in refusal(faulty("actor", ("tails",), 2))
