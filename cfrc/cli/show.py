"""`cfrc show`."""

from cfrc.cli.common import Output, command


@command
def show(output: Output) -> None:
    raise NotImplementedError
