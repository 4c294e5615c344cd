"""Groups of flags. Each field of a group declares the flag of the same name."""

import functools
import math
from collections.abc import Callable
from dataclasses import field, fields
from pathlib import Path
from typing import Any, cast

import click
from click import Choice, IntRange

from cfrc.bench.studies import STUDIES
from cfrc.cli.common import PATH
from cfrc_formats.base import ArgumentError, Limits, Record
from cfrc_formats.base.game import KEYS
from cfrc_formats.poker.solution import STREETS
from cfrc_formats.solution import DTYPES
from cfrc_runtime.rules.builtin import AVERAGINGS, BUILTIN
from cfrc_runtime.rules.find import find_rule
from cfrc_runtime.rules.rule import ITERATES, UPDATES, Rule
from cfrc_runtime.solve.options import DEVICES, ENGINES, STORAGES, Options, check_options
from cfrc_runtime.solve.stopping import parse_target

Command = Callable[..., None]


def flag(description: str, parse: Any = None, metavar: str | None = None, **more: Any) -> Any:
    """Without a way to `parse` a value, it is a switch."""
    value = {"type": parse, "metavar": metavar} if parse else {"is_flag": True}
    return field(metadata={"help": description} | value | more)


def flags(name: str, group: Any) -> Callable[[Command], Command]:
    """Add a group's flags to a command, which gets them as one argument called `name`."""

    def decorate(function: Command) -> Command:
        @functools.wraps(function)
        def gather(*arguments: Any, **given: Any) -> None:
            gathered = group(**{each.name: given.pop(each.name) for each in fields(group)})
            function(*arguments, **given, **{name: gathered})

        for each in reversed(fields(group)):
            click.option(f"--{each.name.replace('_', '-')}", **each.metadata)(gather)
        return gather

    return decorate


def checked_target(text: str) -> str:
    try:
        parse_target(text)
    except ArgumentError as error:
        raise click.BadParameter(str(error)) from None
    return text


def _rule(text: str) -> str:
    if text not in BUILTIN and not text.rpartition(":")[0].lower().endswith(".py"):
        raise click.BadParameter(f"{text!r} is not one of {', '.join(BUILTIN)}, nor file.py:NAME")
    return text


def _param(text: str) -> tuple[str, object]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise click.BadParameter(f"{text!r} is not KEY=VALUE")
    try:
        return key, float(value)
    except ValueError:
        return key, {"true": True, "false": False}.get(value.lower(), value)


def _seconds(text: str) -> float:
    if not float(text) >= 0:
        raise ValueError(f"{text} is not a number from 0 up")
    return float(text)


def _cap(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(f"{text} is not a finite number above 0")
    return float(text)


def _limit(default: int, what: str) -> Any:
    description = f"Refuse a game with more {what}.  [default: {default:,}]"
    return flag(description, IntRange(1), "N", default=default)


class CompileFlags(Record):
    general: bool = flag("Take any number of players, and payoffs with any sums.")
    keys: str | None = flag(
        "OpenSpiel: what tells infosets apart.  [default: strings]", Choice(KEYS)
    )
    tensors: bool = flag("OpenSpiel: store each infoset's tensor and legal actions.")
    no_labels: bool = flag("Leave out the keys of infosets and actions.")
    no_tree: bool = flag("Leave out the tree, which export and new payoffs need.")
    no_dataflow: bool = flag("Leave out the dataflow engine's program.")
    expand: bool = flag("Hold'em: compile to an explicit tree of all deals.")
    no_isomorphism: bool = flag("Hold'em: keep suits apart, so that any later range fits.")
    allow_oop: str | None = flag("Hold'em: more hands for later OOP ranges.", str, "RANGE")
    allow_ip: str | None = flag("Hold'em: more hands for later IP ranges.", str, "RANGE")
    max_nodes: int = _limit(Limits.max_nodes, "nodes")
    max_depth: int = _limit(Limits.max_depth, "moves in a row")
    max_label_bytes: int = _limit(Limits.max_label_bytes, "bytes of labels")


class SolveFlags(Record):
    target: str | None = flag(
        "Stop at this exploitability: in payoffs, or in % of the pot or payoff range.",
        checked_target,
        "X|X%",
    )
    iterations: int | None = flag(
        "Stop at this many iterations, resumed ones included.", IntRange(0), "N"
    )
    seconds: float | None = flag("Stop after this long.", _seconds, "S")
    target_gap: str | None = flag(
        "In place of --target: stop at this regularized, perturbed or CCE gap.",
        checked_target,
        "X|X%",
    )
    check_every: int | None = flag("Check the target at these intervals.", IntRange(1), "N")
    rule: str | None = flag(
        f"The update rule: {', '.join(BUILTIN)}, or your own.", _rule, "NAME|file.py:NAME"
    )
    param: tuple[tuple[str, object], ...] = flag(
        "Set a parameter of the rule; give it again for more.", _param, "KEY=VALUE", multiple=True
    )
    iterate: str | None = flag(
        "Which is the answer. By default, as the rule says.", Choice(ITERATES)
    )
    start: str | None = flag("Begin with this strategy, as `evaluate` takes it.", str, "STRATEGY")
    perturbation: float | None = flag("The least probability of every action.", float, "P")
    cce: bool = flag("Also work out the CCE gap. It makes the updates simultaneous.")
    updates: str | None = flag("The players' order of updates.", Choice(UPDATES))
    averaging: str | None = flag("Gamma 0, 1 or 2.", Choice(AVERAGINGS))
    alpha: float | None = flag("Override how positive regrets are discounted.", float)
    beta: float | None = flag("Override how negative regrets are discounted.", float)
    gamma: float | None = flag("Override the power of t that weights the average.", float)
    predict: float | None = flag("Override the weight of the predicted regret.", float)
    dtype: str | None = flag("By default float32 in hold'em, else float64.", Choice(DTYPES))
    storage: int | None = flag(
        "Hold'em: the bits of a stored number. By default 32, or 16 if only that fits.",
        Choice(STORAGES),
    )
    device: str = flag(
        "auto takes a GPU where that repays starting it.", Choice(DEVICES), default="auto"
    )
    engine: str = flag("auto is fused.", Choice(ENGINES), default="auto")
    threads: int | None = flag("How many CPU threads to use.", IntRange(1), "N")
    no_state: bool = flag("Save a smaller pack, which cannot be resumed.")
    keep: str | None = flag(
        "Hold'em: save no later street. Its lines are solved again when they are looked up.",
        Choice(STREETS),
    )
    save_every: float | None = flag("Also save at intervals.", _seconds, "SECONDS")

    def __post_init__(self) -> None:
        check_options(self.options())
        if self.target and self.target_gap:
            raise click.UsageError("give --target or --target-gap, not both")
        if len(dict(self.param)) < len(self.param):
            raise click.UsageError("--param names one parameter twice")

    def __getstate__(self) -> dict[str, Any]:
        """Another process finds a user's rule for itself."""
        return {key: value for key, value in vars(self).items() if key != "_found_rule"}

    def options(self) -> Options:
        given = vars(self) | {
            "planned_iterations": self.iterations or None,
            "cce": self.cce or None,
        }
        given |= {"rule": self._found_rule, "params": dict(self.param)}
        return cast(Options, {key: given[key] for key in given if key in Options.__annotations__})

    def inputs(self) -> list[str]:
        """The files that these flags name, which no output may replace."""
        return [name for name in (self.rule, self.start) if name]

    @functools.cached_property
    def _found_rule(self) -> Rule | None:
        """A user's file is run once."""
        return find_rule(self.rule) if self.rule else None


class BenchFlags(Record):
    """The flags that studies read. By then the device is cpu or cuda."""

    study: tuple[str, ...] = flag(
        "What to measure; give it again for more.  [default: suite]",
        Choice(STUDIES),
        multiple=True,
        default=["suite"],
    )
    device: str = flag("auto is a GPU if there is one.", Choice(DEVICES), default="auto")
    target: str | None = flag("Where timed solves stop.", checked_target, "X|X%")
    seconds: float | None = flag(
        "The cap on each solve.  [default: 30 in speed, 2 in rules, 1 in convergence]", _cap, "S"
    )
    instances: int = flag("The batch's size.  [default: 1,024]", IntRange(1), "N", default=1024)
    packs: Path | None = flag("Keep the suite's packs here, for reuse.", PATH, "DIR")
    expand: bool = flag("Compile spot files to explicit trees.")
    plot: Path | None = flag("Draw the convergence study to this picture.", PATH)

    @property
    def options(self) -> Options:
        """A GPU, or one thread of the CPU."""
        return Options(device=self.device, threads=1 if self.device == "cpu" else None)
