"""The compiler, from a source to a pack."""

from collections.abc import Callable

from cfrc.frontends.factored import FactoredGame
from cfrc.frontends.matrix import Matrix
from cfrc.frontends.sources import Reading, Source, read_source
from cfrc.passes.choose_keys import choose_keys
from cfrc.passes.fold_chance import fold_chance
from cfrc.passes.index_reaches import index_reaches
from cfrc.passes.label_forests import label_forests
from cfrc.passes.lay_out_slots import lay_out_slots
from cfrc.passes.lower_matrix import lower_matrix
from cfrc.passes.lower_terms import lower_terms
from cfrc.passes.lower_to_sequences import lower_to_sequences
from cfrc.passes.number_breadth_first import number_breadth_first
from cfrc.passes.order_features import order_features
from cfrc.passes.order_forests import order_forests
from cfrc.passes.plan_memory import plan_memory
from cfrc.passes.runner import PassReport, Runner
from cfrc.passes.sort_by_depth import sort_by_depth
from cfrc.passes.validate import ValidGame, validate
from cfrc_formats.base import ArgumentError, GameSpec, Limits, Progress, no_progress
from cfrc_formats.base.game import KEYS
from cfrc_formats.dice.game import DiceGame
from cfrc_formats.dice.sections import dice_sections
from cfrc_formats.pack import Pack
from cfrc_formats.poker.sections import spot_sections, summarise
from cfrc_formats.tree.nodes import Tree


def compile(
    source: Source,
    *,
    general: bool = False,
    labels: bool = True,
    tree: bool = True,
    dataflow: bool = True,
    keys: str = "strings",
    tensors: bool = False,
    expand: bool = False,
    isomorphism: bool = True,
    allow_oop: str | None = None,
    allow_ip: str | None = None,
    limits: Limits | None = None,
    progress: Progress = no_progress,
    on_pass: Callable[[PassReport], None] | None = None,
) -> Pack:
    """Compile a file, a source string, a pyspiel game, a native game, a GameSpec, a FactoredGame,
    an array, or a mapping that is laid out as a spot file.

    `general` admits any number of players, and any sums. `labels`, `tree` and `dataflow` say which
    optional sections an explicit game's pack gets. For an OpenSpiel game, `keys` says what tells
    infosets apart, and `tensors` adds a network's inputs. The next four apply to hold'em spots:
    `expand` makes an explicit tree of one, and the others say which suit symmetries and extra
    hands later ranges may rely on.
    """
    run, limits = Runner(on_pass, progress), limits or Limits()
    if keys not in KEYS:
        raise ArgumentError(f"keys is one of {', '.join(KEYS)}, not {keys!r}")
    game = run(read_source, source, Reading(limits, progress, general, keys, tensors))
    if (tensors or keys != "strings") and not getattr(game, "keyed_by", None):
        raise ArgumentError("keys and tensors apply to OpenSpiel's games only")
    if not isinstance(game, GameSpec | Matrix | FactoredGame | DiceGame):
        from cfrc.frontends.poker.lower import lower_spot

        allow, merges_suits = (allow_oop, allow_ip), isomorphism and not expand
        program, situation = run(lower_spot, game, allow, merges_suits, limits, progress)
        if not expand:
            return Pack(summarise(program, game.title), spot_sections(program, situation))
        from cfrc.frontends.poker.expand import expand as expand_spot

        game = run(expand_spot, program, situation, limits, progress)
        general = program.stakes.is_general
    elif expand or allow_oop or allow_ip or not isomorphism:
        raise ArgumentError("expanding, isomorphism and allowed hands apply to hold'em spots only")
    if isinstance(game, DiceGame):
        return Pack(game.summary, dice_sections(game))
    if isinstance(game, Matrix):
        return _lower_matrix(game, run, limits, general, labels=labels)
    if isinstance(game, FactoredGame):
        return _lower_factored(game, run, limits, labels=labels)
    valid = run(validate, game, limits, general)
    return _lower_tree(valid, run, labels=labels, tree=tree, dataflow=dataflow)


def _lower_matrix(
    game: Matrix, run: Runner, limits: Limits, general: bool, *, labels: bool
) -> Pack:
    lowered = run(lower_matrix, game, limits, general)
    sections = [lowered.slots.to_section(), lowered.program.to_section()]
    return Pack(lowered.summary, sections + [lowered.labels.to_section(None)] * bool(labels))


def _lower_factored(game: FactoredGame, run: Runner, limits: Limits, *, labels: bool) -> Pack:
    ordered = run(order_forests, game, limits)
    lowered = run(lower_terms, game, ordered)
    named = run(label_forests, game, ordered, limits)
    sections = [ordered.slots.to_section(), lowered.program.to_section()]
    sections += [named.labels.to_section(None)] * bool(labels)
    return Pack(
        lowered.summary, sections + ([named.features.to_section()] if named.features else [])
    )


def _lower_tree(game: ValidGame, run: Runner, *, labels: bool, tree: bool, dataflow: bool) -> Pack:
    layout = run(lay_out_slots, game)
    leaves = run(fold_chance, game)
    form = run(lower_to_sequences, game, layout, leaves)
    sections = [layout.slots.to_section(), form.program.to_section()]
    if labels:
        keys = run(choose_keys, game, layout)
        sections.append(keys.labels.to_section(keys.node_action if tree else None))
    if game.spec.infoset_tensors is not None:
        sections.append(run(order_features, game, layout).to_section())
    if tree:
        kept = Tree(game.shape.depth, game.spec.actor, layout.node_infoset, game.spec.probability)
        sections.append(kept.to_section(leaves, form.leaf_entry))
    if dataflow:
        graph = run(number_breadth_first, game, layout)
        blocks = run(sort_by_depth, graph)
        sections.append(run(index_reaches, graph, blocks, leaves, layout.slots).to_section())
    return Pack(run(plan_memory, game, layout.slots, leaves.payoff, form.program), sections)
