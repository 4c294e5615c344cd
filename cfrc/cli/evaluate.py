"""`cfrc evaluate`."""

from cfrc.cli.common import Output, command


@command
def evaluate(output: Output) -> None:
    raise NotImplementedError
