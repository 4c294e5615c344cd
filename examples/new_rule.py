"""Add a rule from a recent paper, and plot it against the built-in ones.

    python examples/new_rule.py -o rules.png
    cfrc solve builtin:leduc --rule examples/new_rule.py:apcfr_plus --param most=3

The rule is adaptive asymmetric PCFR+, after Meng et al., "Faster Game Solving via Asymmetry of Step
Sizes" (arXiv 2503.12770), as we read it: each infoset trusts its prediction less, the more that has
erred. It has not been checked against the authors' code.
"""

import argparse

import cfrc
from cfrc_runtime import Solver
from cfrc_runtime.rules import Infoset, maximum, minimum, sqrt, total


def apcfr_plus(at: Infoset, most: float = 5.0) -> None:
    regret = maximum(at.regret + at.gain, 0)
    at.erred = at.erred + total((at.gain - at.predicted) ** 2)
    at.moved = at.moved + total((regret - at.regret) ** 2)
    doubt = minimum(sqrt(at.erred / maximum(at.moved, at.tiny)), most)
    at.regret, at.predicted = regret, at.gain
    at.strategy = regret + at.gain / (1 + doubt)
    at.fade = ((at.t - 1) / at.t) ** 2  # quadratic averaging


def main() -> None:
    from matplotlib.figure import Figure

    parser = argparse.ArgumentParser(description="Plot a new rule against the built-in ones.")
    parser.add_argument("game", nargs="?", default="builtin:leduc")
    parser.add_argument("--iterations", type=int, default=5000)
    parser.add_argument("-o", "--output", default="rules.png")
    arguments = parser.parse_args()

    pack, figure = cfrc.compile(arguments.game), Figure(layout="constrained")
    axes = figure.subplots(subplot_kw={"xlabel": "Iterations", "ylabel": "Exploitability"})
    for rule in ("cfr+", "dcfr", "pcfr+", "sapcfr+", apcfr_plus):
        solver, points = Solver(pack, rule=rule), {}
        result = solver.solve(
            iterations=arguments.iterations,
            on_check=lambda done, _, gap, points=points: points.update({done: gap}),
        )
        axes.loglog(list(points), list(points.values()), label=solver.rule)
        print(f"{solver.rule:>10}  {result.exploitability:.3g}")
    axes.legend()
    figure.savefig(arguments.output)


if __name__ == "__main__":
    main()
