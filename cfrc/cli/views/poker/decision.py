"""The words and colours for a hold'em decision, which the terminal and the picture share."""

import colorsys

from cfrc.cli.views.view import number, percent, rarity
from cfrc_formats.poker.program import PLAYERS
from cfrc_runtime.poker.line_report import LineReport

_PASSIVE = {"f": ("fold", "#6fa8dc"), "x": ("check", "#7cc47f"), "c": ("call", "#7cc47f")}
_RESOLVED = "Re-solved, as the pack does not store this street."
_UNTRAINED = "Untrained: this line is played too seldom for its strategy to be trusted."


def headline(report: LineReport) -> list[str]:
    where = f"after {report.line}" if report.line else "at the root"
    facing = f", {_amount(report, report.to_call)} to call" if report.to_call else ""
    does = "acts" if report.actions else "holds"
    title = f"{report.board or 'Preflop'}: {PLAYERS[report.player]} {does} {where}"
    behind = "" if report.limit else f", {_amount(report, report.stack)} behind"
    stakes = f"pot {_amount(report, report.pot)}{facing}{behind}"
    notes = [_RESOLVED] * report.resolved
    if report.equity is None:
        return [title, stakes, "This line is never played, so no hand has any weight here.", *notes]
    unit = {"chips": "", "bb": " bb", "prizes": " in prizes"}[report.unit]
    worth = f"equity {percent(report.equity)}, EV {chips(report.ev)}{unit}"
    worth += "" if report.realisation is None else f", EQR {percent(report.realisation)}"
    notes += [_UNTRAINED] * report.untrained
    played = f"; reach {rarity(report.reach)}" if report.line else ""
    return [title, f"{stakes}; {worth}{played}", *notes]


def _amount(report: LineReport, amount: float) -> str:
    return f"{amount:,.2f}".rstrip("0").rstrip(".") + " bb" * bool(report.big_blind)


def chips(amount: float | None) -> str:
    return number(amount, ",.2f")


def action_words(report: LineReport, action: str) -> str:
    if action in _PASSIVE:
        return _PASSIVE[action][0]
    total = (
        _amount(report, float(action[1:]) / report.big_blind) if report.big_blind else action[1:]
    )
    is_raise = report.to_call or (report.pot and not report.board)  # or over the blinds
    return f"{'raise to' if is_raise else 'bet'} {total}"


def action_colours(report: LineReport) -> dict[str, str]:
    """Blue folds, green checks or calls, and bets darken from amber to red as they grow."""
    bets = [action for action in report.actions if action not in _PASSIVE]
    colours = {action: _PASSIVE[action][1] for action in report.actions if action in _PASSIVE}
    for rank, action in enumerate(bets):
        size = rank / (len(bets) - 1) if len(bets) > 1 else 0.7
        channels = colorsys.hls_to_rgb(0.12 * (1 - size), 0.72 - 0.17 * size, 0.9 - 0.2 * size)
        colours[action] = "#" + bytes(round(255 * channel) for channel in channels).hex()
    return colours


def fullest(report: LineReport) -> float:
    """The largest weight of any cell, which the others are drawn against."""
    return max((cell.weight for row in report.grid for cell in row if cell), default=0) or 1
