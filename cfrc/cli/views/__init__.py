"""Present a game, a result or a strategy, for people and as JSON."""

from cfrc.cli.common import Output
from cfrc.cli.views.view import View
from cfrc_formats import Pack
from cfrc_formats.contents import DiceContents, TreeContents


def view_of(pack: Pack, output: Output) -> View:
    match pack.contents:
        case TreeContents() as contents:
            from cfrc.cli.views.tree import TreeView

            return TreeView(pack, output, contents)
        case DiceContents() as contents:
            from cfrc.cli.views.dice import DiceView

            return DiceView(pack, output, contents)
        case contents:
            from cfrc.cli.views.poker.view import PokerView

            return PokerView(pack, output, contents)
