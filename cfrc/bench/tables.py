"""A study's rows, for people."""

from rich import box
from rich.table import Table

from cfrc.bench.study import Row
from cfrc.cli.common import Output, printable

_IN_TITLE = ("study", "kind", "device")


def show_tables(rows: list[Row], output: Output) -> None:
    """One for each kind of row, but for the points of a curve, which are too many to read."""
    console = output.stdout
    for kind in dict.fromkeys(row["kind"] for row in rows if row["kind"] != "point"):
        table = _table([row for row in rows if row["kind"] == kind])
        # A narrow console would cut digits off.
        needed = console.measure(table, options=console.options.update_width(10_000)).maximum
        console.width = max(console.width, needed)
        output.say(table)


def _table(rows: list[Row]) -> Table:
    study, kind, device = (rows[0][key] for key in _IN_TITLE)
    title = f"{study} on {device}" + ("" if kind == "game" else f": {kind}")
    table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, collapse_padding=True)
    columns = {key: value for row in rows for key, value in row.items() if key not in _IN_TITLE}
    for key, value in columns.items():
        is_text = isinstance(value, str)
        table.add_column(key.replace("_", "\n"), justify="left" if is_text else "right")
    for row in rows:
        table.add_row(*(_cell(row.get(key)) for key in columns))
    return table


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
