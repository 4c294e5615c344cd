"""The flags that several commands share, each group gathered into one argument."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import click

from cfrc_formats.errors import ArgumentError
from cfrc_formats.limits import Limits
from cfrc_formats.solution import DTYPES
from cfrc_runtime.rules import AVERAGINGS, RULES
from cfrc_runtime.solve.options import DEVICES, ENGINES, UPDATES, Options, check_options
from cfrc_runtime.solve.stopping import parse_target

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


@dataclass(frozen=True)
class CompileFlags:
    no_labels: bool = False
    no_tree: bool = False
    no_dataflow: bool = False
    expand: bool = False
    no_isomorphism: bool = False
    allow_oop: str | None = None
    allow_ip: str | None = None
    max_nodes: int = Limits.max_nodes
    max_depth: int = Limits.max_depth
    max_label_bytes: int = Limits.max_label_bytes


@dataclass(frozen=True)
class SolveFlags:
    target: str | None
    iterations: int | None
    seconds: float | None
    rule: str | None
    updates: str | None
    averaging: str | None
    alpha: float | None
    beta: float | None
    gamma: float | None
    predict: float | None
    dtype: str | None
    device: str
    engine: str
    threads: int | None
    no_state: bool
    save_every: float | None

    def __post_init__(self) -> None:
        check_options(self.options())

    def options(self) -> Options:
        return Options(
            rule=self.rule,
            updates=self.updates,
            averaging=self.averaging,
            alpha=self.alpha,
            beta=self.beta,
            gamma=self.gamma,
            predict=self.predict,
            dtype=self.dtype,
            device=self.device,
            engine=self.engine,
            threads=self.threads,
            planned_iterations=self.iterations or None,
        )


def _gathered(name: str, group: Any, *options: Decorator) -> Decorator:
    """Add the options to a command, which gets them as the dataclass `group`, called `name`."""

    def decorate(function: Command) -> Command:
        @functools.wraps(function)
        def gather(*arguments: Any, **given: Any) -> None:
            flags = group(**{field.name: given.pop(field.name) for field in fields(group)})
            function(*arguments, **given, **{name: flags})

        decorated: Command = gather
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


def _switch(flag: str, description: str) -> Decorator:
    return click.option(flag, is_flag=True, help=description)


def _limit(flag: str, default: int, what: str) -> Decorator:
    description = f"Refuse a game with more {what}.  [default: {default:,}]"
    return click.option(flag, type=_count, metavar="N", default=default, help=description)


def _count(text: str) -> int:
    if int(text) < 1:
        raise ValueError(f"{text} is not a whole number from 1 up")
    return int(text)


def _seconds(text: str) -> float:
    if not float(text) >= 0:
        raise ValueError(f"{text} is not a number from 0 up")
    return float(text)


def checked_target(text: str) -> str:
    try:
        parse_target(text)
    except ArgumentError as error:
        raise click.BadParameter(str(error)) from None
    return text


compile_flags = _gathered(
    "compiling",
    CompileFlags,
    _switch("--no-labels", "Leave out the keys of infosets and actions."),
    _switch("--no-tree", "Leave out the tree, which export and new payoffs need."),
    _switch("--no-dataflow", "Leave out the dataflow engine's program."),
    _switch("--expand", "Hold'em: compile to an explicit tree of all deals."),
    _switch("--no-isomorphism", "Hold'em: keep suits apart, so that any later range fits."),
    click.option("--allow-oop", metavar="RANGE", help="Hold'em: more hands for later OOP ranges."),
    click.option("--allow-ip", metavar="RANGE", help="Hold'em: more hands for later IP ranges."),
    _limit("--max-nodes", Limits.max_nodes, "nodes"),
    _limit("--max-depth", Limits.max_depth, "moves in a row"),
    _limit("--max-label-bytes", Limits.max_label_bytes, "bytes of labels"),
)

solve_flags = _gathered(
    "solving",
    SolveFlags,
    click.option(
        "--target",
        type=checked_target,
        metavar="X|X%",
        help="Stop at this exploitability: in payoffs, or in % of the pot or payoff range.",
    ),
    click.option(
        "--iterations",
        type=click.IntRange(0),
        metavar="N",
        help="Stop at this many iterations, resumed ones included.",
    ),
    click.option("--seconds", type=_seconds, metavar="S", help="Stop after this long."),
    click.option("--rule", type=click.Choice(list(RULES)), help="The update rule."),
    click.option("--updates", type=click.Choice(UPDATES), help="The players' order of updates."),
    click.option("--averaging", type=click.Choice(list(AVERAGINGS)), help="Gamma 0, 1 or 2."),
    click.option("--alpha", type=float, help="Override how positive regrets are discounted."),
    click.option("--beta", type=float, help="Override how negative regrets are discounted."),
    click.option("--gamma", type=float, help="Override the power of t that weights the average."),
    click.option("--predict", type=float, help="Override the weight of the predicted regret."),
    click.option(
        "--dtype", type=click.Choice(DTYPES), help="By default float32 in hold'em, else float64."
    ),
    click.option(
        "--device",
        type=click.Choice(DEVICES),
        default="auto",
        help="auto takes a GPU where that repays starting it.",
    ),
    click.option("--engine", type=click.Choice(ENGINES), default="auto", help="auto is fused."),
    click.option("--threads", type=_count, metavar="N", help="How many CPU threads to use."),
    _switch("--no-state", "Save a smaller pack, which cannot be resumed."),
    click.option("--save-every", type=_seconds, metavar="SECONDS", help="Also save at intervals."),
)
