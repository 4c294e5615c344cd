"""A study's rows, for people."""

from rich.table import Table

from cfrc.bench.study import Row
from cfrc.cli.common import Output, printable, tabulate

_IN_TITLE = ("study", "kind", "device")


def show_tables(rows: list[Row], output: Output) -> None:
    """One for each kind of row, but for the points of a curve, which are too many to read."""
    console = output.stdout
    for kind in dict.fromkeys(row["kind"] for row in rows if row["kind"] != "point"):
        own = [row for row in rows if row["kind"] == kind]
        table = _table(own)
        # A narrow console would cut digits off.
        needed = console.measure(table, options=console.options.update_width(10_000)).maximum
        console.width = max(console.width, needed)
        title = "{study} on {device}" if kind == "game" else "{study} on {device}: {kind}"
        output.say(title.format_map(own[0]), table, "")


def _table(rows: list[Row]) -> Table:
    columns = {key: value for row in rows for key, value in row.items() if key not in _IN_TITLE}
    words = [key for key, value in columns.items() if isinstance(value, str)]
    numbers = [key for key in columns if key not in words]
    cells = ([_cell(row.get(key)) for key in words + numbers] for row in rows)
    return tabulate(words, [key.replace("_", "\n") for key in numbers], cells)


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"
    return printable(value)
