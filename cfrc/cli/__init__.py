"""The command line. A command imports Numba, torch or matplotlib only once it runs."""

import click

from cfrc.cli import bench, compile, inspect, solve, solve_many, strategies
from cfrc_formats import __version__


@click.group(
    commands=[
        compile.compile,
        inspect.inspect,
        inspect.verify,
        solve.solve,
        solve_many.solve_many,
        strategies.show,
        strategies.export,
        strategies.evaluate,
        bench.bench,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="cfrc")
def main() -> None:
    """Compile two-player zero-sum games, and solve them with CFR on a CPU or a GPU."""
