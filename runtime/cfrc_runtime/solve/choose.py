"""Ask a pack its kind of game, once, and settle how to solve it."""

import logging
from dataclasses import replace
from typing import cast

import numpy as np

from cfrc_formats.base import ArgumentError, size_text
from cfrc_formats.contents import DiceContents, HoldemContents, TreeContents
from cfrc_formats.pack import Pack
from cfrc_runtime.devices import choose as devices
from cfrc_runtime.devices.device import Device
from cfrc_runtime.rules.builtin import RANGES, discounted_cfr, mmd
from cfrc_runtime.rules.rule import REQUIRED, Sweep
from cfrc_runtime.solve.engine import Inputs, Setup
from cfrc_runtime.solve.limits import DepthLimit
from cfrc_runtime.solve.method import Method
from cfrc_runtime.solve.options import (
    Options,
    choose_entrants,
    choose_method,
    require_params,
    saved_method,
    with_params,
)
from cfrc_runtime.solve.problem import Problem
from cfrc_runtime.solve.ranks import Ranks

_NEVER_NARROW = "16-bit storage is for range-against-range spots, not explicit games"
_GPU_START_SECONDS = 0.6  # making a CUDA context
_TORCH_START_SECONDS = 4.0  # with importing torch, for the dataflow engine
_TYPICAL_ITERATIONS = 500
_LEAST_RACED_SECONDS = 4e-5  # an iteration; a smaller game is solved before a race would pay


def open_problem(pack: Pack, limit: DepthLimit | None = None) -> Problem[Inputs]:
    """Its inputs are of its own kind, which callers pass to its engine without looking inside."""
    match pack.contents:
        case HoldemContents() as contents if limit:
            from cfrc_runtime.poker.limited import LimitedProblem

            return cast(Problem[Inputs], LimitedProblem(pack, contents, limit))
        case _ if limit:
            raise ArgumentError("only a range-against-range hold'em spot takes a depth limit")
        case TreeContents() as contents:
            from cfrc_runtime.tree.problem import TreeProblem

            return cast(Problem[Inputs], TreeProblem(pack, contents))
        case DiceContents() as contents:
            from cfrc_runtime.dice.problem import DiceProblem

            return cast(Problem[Inputs], DiceProblem(pack, contents))
        case contents:
            from cfrc_runtime.poker.problem import HoldemProblem

            return cast(Problem[Inputs], HoldemProblem(pack, contents))


def choose_setup(
    problem: Problem[Inputs], options: Options, instances: int, ranks: Ranks, resume: bool
) -> Setup:
    if options.get("storage") == 16 and not problem.narrows:
        raise ArgumentError(_NEVER_NARROW)
    if resume:
        method = saved_method(problem.pack.sections["state"], options, problem.defaults)
    else:
        method = method_for(problem, options)
    check_method(problem, method, instances)
    engine = "dataflow" if options.get("engine") == "dataflow" else "fused"
    wanted = devices.check_device(options.get("device") or "auto")
    if wanted == "auto" and ranks.distributed:
        wanted = ranks.device
    elif wanted == "auto":
        wanted = "cuda" if _repays_a_gpu(problem, options, instances) else "cpu"
    device = wanted if wanted == "cpu" else devices.gpu_named(wanted, ranks.distributed)
    threads, graph = options.get("threads"), options.get("graph") in (None, True)
    return Setup(method, device, engine, instances, threads, graph, ranks.on(device))


def method_for(problem: Problem[Inputs], options: Options) -> Method:
    """MMD's step is by default OpenSpiel's, which depends on the game."""
    method = choose_method(options, problem.defaults)
    is_open = method.rule.update is mmd and method.rule.params["step"] is REQUIRED
    if not (is_open and np.all(method.temperature) and (entry := problem.largest_entry())):
        return method
    step = (np.array(method.temperature) / entry / entry).clip(*RANGES["step"]).tolist()
    step = Sweep(step) if isinstance(step, list) else step
    return replace(method, rule=with_params(method.rule, {"step": step}))


def check_method(problem: Problem[Inputs], method: Method, instances: int) -> None:
    """Its faults, those that tracing finds included, before anything is allocated."""
    require_params(method, instances)
    if method.storage == 16 and not problem.narrows:
        raise ArgumentError(_NEVER_NARROW)
    if method.storage == 16 and not method.is_unitless:
        raise ArgumentError(f"the rule {method.rule.name} has units, which 16 bits cannot hold")
    if (method.cce or method.rule.setup) and not problem.is_explicit:
        wanted = "the CCE gap" if method.cce else "a rule's setup"
        raise ArgumentError(f"{wanted} needs an explicit game: {problem.explicit_form}")
    if method.perturbation and np.max(method.perturbation) * (most := problem.most_actions) >= 1:
        raise ArgumentError(f"an infoset has {most} actions, so the perturbation is under 1/{most}")
    _ = method.trace


def caveat_of(problem: Problem[Inputs], method: Method) -> str | None:
    """Why nothing guarantees that the exploitability falls to 0, if nothing does."""
    if problem.is_general:
        return "nothing guarantees convergence unless two players' payoffs have a constant sum"
    if problem.default_streets:
        return "the exploitability takes the value function at its word"
    if method.gap and not method.cce:
        return f"the {method.gap} falls to 0, and the exploitability does not"
    if method.is_users:
        return "cfrc knows no guarantee that this rule converges"
    if method.iterate == "last" and method.rule.update is discounted_cfr:
        return "nothing guarantees that the last iterate of this rule converges"
    return None


def entrants_of(problem: Problem[Inputs], setup: Setup, options: Options) -> list[Method]:
    """The methods that race at the start of a solve with a target; the same on every device."""
    repays = problem.iteration_seconds(on_gpu=False, instances=1) >= _LEAST_RACED_SECONDS
    return choose_entrants(options, problem.defaults) if repays and setup.engine == "fused" else []


def narrowed_to_fit(problem: Problem[Inputs], setup: Setup, device: Device) -> Setup:
    """With 16-bit storage, if that fits and 32 bits do not. All ranks decide alike."""
    if not (setup.method.dtype == "float32" and problem.narrows and setup.method.is_unitless):
        return setup
    narrow = replace(setup, method=replace(setup.method, storage=16))
    needed, free = problem.plan_memory(setup).total, device.free_bytes()
    lacks, lacks_still = setup.ranks.largest(
        needed > free, problem.plan_memory(narrow).total > free
    )
    if not lacks or lacks_still:
        return setup
    logging.getLogger("cfrc").warning(
        "Storing the state in 16 bits, since 32 need %s and %s has %s free.",
        *(size_text(needed), device.owner, size_text(free)),
    )
    return narrow


def _repays_a_gpu(problem: Problem[Inputs], options: Options, instances: int) -> bool:
    on_cpu, on_gpu = (problem.iteration_seconds(gpu, instances) for gpu in (False, True))
    start = _GPU_START_SECONDS
    if options.get("engine") == "dataflow":
        on_cpu, on_gpu, start = 100 * on_cpu, 50 * on_gpu, _TORCH_START_SECONDS
    saved = (on_cpu - on_gpu) * (options.get("planned_iterations") or _TYPICAL_ITERATIONS)
    return saved > (0.02 if devices.gpu_has_started() else start) and devices.has_gpu()
