"""`cfrc bench`."""

from cfrc.cli.common import Output, command


@command
def bench(output: Output) -> None:
    raise NotImplementedError
